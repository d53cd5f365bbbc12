"""Plays agents against each other, and says how sure the results are."""
