"""Ready configs, which install as `casino_agents.configs`."""
