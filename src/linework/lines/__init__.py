"""Straight lines: evidence, seeds, learning, validation."""
