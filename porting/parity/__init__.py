"""Compare a port with its source: layer by layer, end to end, and in its gradients."""
