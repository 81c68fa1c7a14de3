"""The ops that outlast decomposition, and their families. Each has a shape rule of its own."""
