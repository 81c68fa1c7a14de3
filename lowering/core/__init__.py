"""Builders for MLIR's upstream dialects, which every stage uses."""
