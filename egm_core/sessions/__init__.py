"""Transactions to sessions, features and weak-session reasons."""
