"""The HTML pages: a campaign's report, and a model's calculator. Each is one file that loads nothing else."""
