"""Which inputs matter, how far off a model is, how two fidelities are related, and which points look alike."""
