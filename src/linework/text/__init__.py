"""Rows of text: marks of ink, learned into rows."""
