"""Plays a tournament's chunks in other processes, here or on a cluster."""
