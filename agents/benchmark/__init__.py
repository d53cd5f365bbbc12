"""`casino benchmark`: every algorithm, with the same seeds and CPU time, in one report."""
