"""A run, whatever the algorithm: config, folder, checkpoints, logs, ranks and league."""
