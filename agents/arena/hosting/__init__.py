"""Runs users' bots in processes of their own."""
