"""The pieces of the Prototypes page."""
