"""The ``linework`` command."""

from napari_linework.cli.commands import app

__all__ = ["app"]
