"""Small games as trees: best responses and equilibria."""
