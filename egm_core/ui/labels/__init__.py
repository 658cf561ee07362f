"""The views of the labelling page."""
