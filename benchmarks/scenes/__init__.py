"""Drawn scenes with known answers, and their scorers, for the tests and the benchmarks alike."""
