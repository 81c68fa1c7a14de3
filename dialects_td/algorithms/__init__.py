"""Algorithms written in ops, which decompositions call. They declare no op."""
