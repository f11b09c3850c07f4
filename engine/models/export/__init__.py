"""Models in forms that need no simjury."""
