"""Classifiers on a session's first transactions, and live scoring."""
