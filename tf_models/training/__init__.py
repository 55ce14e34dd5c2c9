"""Pretraining, its random draws, and training on several workers."""
