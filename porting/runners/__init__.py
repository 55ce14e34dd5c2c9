"""Ways to run a port's signatures, behind one protocol."""
