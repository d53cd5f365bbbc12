"""A run, whatever the algorithm: its config, folder, checkpoints, logs and ranks."""
