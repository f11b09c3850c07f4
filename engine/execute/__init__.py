"""Carry out the work that studies ask for: the executor's interface, local workers, and the solver's sandbox."""
