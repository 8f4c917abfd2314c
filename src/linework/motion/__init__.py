"""Tracks in movies and kymographs."""
