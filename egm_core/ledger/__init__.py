"""Transactions on disk: divided by machine, ordered by time, each counted once."""

# Named here, where a page can import them without loading Numba.
REJECTS_FILE, NAMES_FILE, REPLACES_FILE = "rejects.parquet", "names.parquet", "replaces.parquet"
ID_BITS = 62
