"""Networks, their files, and the evaluators through which they are asked."""
