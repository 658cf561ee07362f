"""The views of the Cluster page."""
