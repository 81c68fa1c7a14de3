"""Storage for what lowering left abstract: stacks, arrays, and updates in place."""
