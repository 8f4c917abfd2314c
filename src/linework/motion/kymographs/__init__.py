"""Kymographs: images whose rows are the frames of a movie along one path."""
