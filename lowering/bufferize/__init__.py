"""From tensors, stacks and arrays to buffers, for any device. `mem.py` lists the ops."""
