"""Recorded games as arrays to learn from."""
