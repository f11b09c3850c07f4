"""What every kind of study shares: the ask-and-tell protocol, the store, and the loop that drives it."""
