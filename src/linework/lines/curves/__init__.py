"""Bright and dark objects as paths, in a plane or a volume. Start at ``find``."""
