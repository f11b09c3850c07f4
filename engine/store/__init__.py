"""The Zarr store: layout, commit protocol and the one-writer rule."""
