"""An external solver as a problem: templates of its decks, a command, and outputs read from files.

A deck is a solver's input file. Start at `problem.CommandProblem`, which uses the other modules in this order:

1. `settings` parses the config, and `dependencies` finds the files to freeze, following a deck's `includes`.
2. `template` writes a point into the decks, in the formats of `numerals`.
3. `processes` runs the command.
4. `results` reads the outputs, by `scanning` the files, with the checks of `patterns`.
"""
