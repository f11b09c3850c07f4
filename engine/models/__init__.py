"""The delivered model. It needs NumPy alone."""
