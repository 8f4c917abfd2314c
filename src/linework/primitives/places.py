"""Moved to `linework.places`."""

from linework.places import as_complex

__all__ = ["as_complex"]
