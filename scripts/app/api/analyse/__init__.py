"""The Python twins of the `analyse` commands."""
