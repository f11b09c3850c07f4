"""Inverse models: from what can be measured back to what caused it."""
