"""Trains a player with any algorithm: one run, or a sweep of them."""
