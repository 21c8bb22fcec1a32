"""Pairs of causal models, and the kernels that run them."""
