from .formats import open_result, open_results, save_result

__all__ = ["open_result", "open_results", "save_result"]
