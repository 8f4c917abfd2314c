"""Straight steps between areas, learned by harmony. Start at ``find``."""
