"""`casino compare`: groups training runs by their settings, and measures which is stronger."""
