"""Ray shells that move the messages of a campaign."""
