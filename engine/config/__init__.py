"""A config file, and the checked values that it becomes."""
