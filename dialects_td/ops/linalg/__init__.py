"""Products, solvers and the parts of matrices."""
