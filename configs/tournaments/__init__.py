"""Ready tournaments, which `casino evaluate` takes by name."""
