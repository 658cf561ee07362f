"""Evaluating a change at venues or machines."""
