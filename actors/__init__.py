"""The Ray executor, and starting or joining Ray."""
