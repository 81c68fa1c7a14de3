"""The machinery of a dialect: declarations, types, values, extents, builders and the verifier."""
