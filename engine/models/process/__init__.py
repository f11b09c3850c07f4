"""Gaussian processes, which sit on the jury beside the networks."""
