"""Bundled campaigns."""
