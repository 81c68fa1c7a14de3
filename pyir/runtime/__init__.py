"""Runs compiled programs. It needs NumPy and IREE's runtime, and nothing of the compiler."""
