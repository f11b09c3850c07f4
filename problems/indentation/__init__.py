"""A rigid cone or pyramid pressed into a metal, and the imprint that it leaves (Chen, arXiv 2311.10278)."""
