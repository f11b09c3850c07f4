"""Finite-element parts that no single problem owns."""
