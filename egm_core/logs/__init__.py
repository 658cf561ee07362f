"""Files to transactions."""
