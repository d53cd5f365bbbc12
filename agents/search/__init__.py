"""Network-guided search over sampled worlds, for any number of players."""
