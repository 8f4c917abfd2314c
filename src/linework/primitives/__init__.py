"""Contours -> windows -> the Bayesian program -> votes -> forms."""
