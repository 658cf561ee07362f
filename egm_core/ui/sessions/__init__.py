"""The views of the Sessions, Explore and Data quality pages."""
