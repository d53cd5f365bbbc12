"""A run for each seed and each combination of settings, side by side here or on Ray."""
