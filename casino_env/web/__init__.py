"""Serves the card table and the replay viewer to a browser. It needs the `web` extra."""
