"""Seats a function from a prompt to a reply, such as a call to a language model."""
