"""From a height scan to the features of the imprint in it. Lengths are micrometres."""
