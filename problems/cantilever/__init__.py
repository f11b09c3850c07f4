"""The notched micro-cantilever of Liu et al., PNAS 118 (2021)."""
