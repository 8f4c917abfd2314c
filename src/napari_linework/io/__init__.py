"""Files: images, results, models and ImageJ ROIs. Imports no napari."""

import lazy_loader

# Lazy, so that opening an image or a model does not load pandas and every other format.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
