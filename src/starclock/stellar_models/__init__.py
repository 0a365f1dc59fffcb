"""Grids of stellar evolution models."""
