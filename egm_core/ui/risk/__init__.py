"""The views of the Risk page."""
