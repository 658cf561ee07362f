"""Profiles, descriptions, assignment and matching across runs."""
