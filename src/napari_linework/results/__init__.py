"""The one record of lines or points, and what is measured on it. Imports no napari."""

import lazy_loader

# Lazy, so that a pixel size or an option of the command can be read without loading pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
