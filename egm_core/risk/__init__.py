"""Markers, screens, risk models and their evaluation."""
