"""Extreme records: kernel minimum enclosing balls and SiVM."""
