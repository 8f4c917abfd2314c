"""Filaments through the frames of a movie."""
