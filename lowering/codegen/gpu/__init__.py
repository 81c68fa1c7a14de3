"""What is particular to GPUs: a thread for each element, and tiles in shared memory."""
