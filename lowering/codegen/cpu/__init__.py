"""What is particular to processors: vector registers, and the kernels blocked for them."""
