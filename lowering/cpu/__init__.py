"""The CPU schedule: fuses linalg ops, and generates a vector kernel for each group.

IREE still plans memory, compiles the kernels with LLVM, and runs them on its thread pool.
"""
