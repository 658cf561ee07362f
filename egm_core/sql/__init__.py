"""The workspace as SQL tables, in real units with real ids: see `dictionary`. Nothing here writes."""
