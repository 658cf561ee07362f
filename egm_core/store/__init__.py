"""The workspace: a DuckDB catalogue beside immutable result files."""
