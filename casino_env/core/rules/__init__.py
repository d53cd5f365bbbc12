"""The game itself, in compiled code: dealing, legal moves, playing and scoring."""
