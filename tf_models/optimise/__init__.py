"""A model in, a faster model out, by swapping layers."""
