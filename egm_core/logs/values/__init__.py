"""Cells as numbers, times and ids."""
