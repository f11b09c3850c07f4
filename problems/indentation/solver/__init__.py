"""The finite-element simulation of an indent."""
