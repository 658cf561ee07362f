"""The views of the Sessions and Data quality pages."""
