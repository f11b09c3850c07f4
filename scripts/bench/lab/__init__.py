"""The virtual lab: synthetic scans of simulated imprints, under conditions that the shipped model never saw."""
