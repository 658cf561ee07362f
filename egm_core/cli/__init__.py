"""The `egm` command."""
