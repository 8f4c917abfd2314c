"""Harmony learning: its weights, its moments and its moves."""
