"""Flax networks, trained and evaluated in tiles under `vmap`."""
