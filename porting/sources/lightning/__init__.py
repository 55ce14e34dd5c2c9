"""PyTorch Lightning checkpoints."""
