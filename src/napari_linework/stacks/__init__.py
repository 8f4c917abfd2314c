"""The one runner: any finder over the planes and tiles of any array, with progress and cancel."""

import lazy_loader

# Lazy, so that the command can start its workers before it loads the finders itself.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
