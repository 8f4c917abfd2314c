"""Many files in; each one's results, a pooled table and a summary table out."""

import lazy_loader

# Lazy, so that a dock opens without loading matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
