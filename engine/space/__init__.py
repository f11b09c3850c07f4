"""Inputs and outputs: their ranges, how to sample them, and how an error is measured."""
