"""Shows a table as text or as a picture."""
