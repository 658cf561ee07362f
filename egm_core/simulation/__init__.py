"""A gaming floor with known truth."""
