"""The study file: all that a published version rests on, so that others can repeat and cite it."""
