"""From any batch of any lengths to passes that a model can take."""
