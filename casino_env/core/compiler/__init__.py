"""Compiling kernels with Numba: decorators, the cache, and vector and memory instructions."""
