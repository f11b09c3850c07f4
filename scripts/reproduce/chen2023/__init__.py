"""The parts of Chen, arXiv 2311.10278, that its figures are made from."""
