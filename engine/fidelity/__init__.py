"""Carry what a cheap problem knows over to a dear one."""
