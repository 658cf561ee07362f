"""Whether a file's own evidence bears out how it is read. Each check raises `Question` if not."""
