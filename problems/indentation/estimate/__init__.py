"""From measured indents to a stress-strain curve."""
