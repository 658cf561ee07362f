"""The Python API: each step reads the store, calls a method and commits the result."""
