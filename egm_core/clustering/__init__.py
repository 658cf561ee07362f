"""Estimators, scalers, indices and sweeps."""
