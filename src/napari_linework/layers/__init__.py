"""Layers to arrays and back, without Qt. Scripts and widgets both go through here."""
