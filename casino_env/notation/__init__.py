"""Positions and moves as text, listing moves, and the words for an illegal one."""
