"""The form that leaves pyir: upstream dialects only, which any MLIR tool chain can take."""
