"""Bundled physics, found through the `simjury.problems` entry points."""
