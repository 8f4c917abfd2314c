"""The dock widgets: thin magicgui forms over :mod:`napari_linework.layers`."""
