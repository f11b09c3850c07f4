"""The parts of Liu et al., PNAS 118 (2021), that fracture.py puts together."""
