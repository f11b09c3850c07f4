"""An external solver as a problem: templates of its decks, a command, and outputs read from files."""
