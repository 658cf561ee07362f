"""Users' own tables: reading them, typing their columns, and putting numbers on one scale."""
