"""Stored results read back, for steps and for the SQL model. Nothing here writes."""
