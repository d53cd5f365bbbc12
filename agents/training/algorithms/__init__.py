"""The built-in algorithms. Each uses only what a user's own can."""
