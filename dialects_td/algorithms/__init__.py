"""Algorithms written in ops, which several decompositions share."""
