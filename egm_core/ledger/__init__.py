"""Transactions on disk: divided by machine, ordered by time, each counted once."""
