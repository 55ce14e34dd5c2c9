"""Plain mathematics. Activations are channels-last, and each layer has its torch module's name."""
