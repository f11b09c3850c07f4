"""Which inputs matter, and how far off a model is: from a surrogate, or from results alone."""
