"""Bots in any language: programs that exchange a line of JSON for each move."""
