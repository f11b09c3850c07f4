"""Tables of points, from files as people save them and from Python objects."""
