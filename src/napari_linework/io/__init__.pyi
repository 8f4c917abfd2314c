from .formats import open_result, open_results, save_result
from .models import open_model, save_model

__all__ = ["open_model", "open_result", "open_results", "save_model", "save_result"]
