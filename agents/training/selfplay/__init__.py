"""What algorithms learn with: tables, rollouts, returns and the optimizer."""
