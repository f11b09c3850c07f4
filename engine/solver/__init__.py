"""Run a solver: from frozen files, in a process of its own, and leaving nothing behind."""
