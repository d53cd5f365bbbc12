"""What networks read: observations and previews, written from one player's view."""
