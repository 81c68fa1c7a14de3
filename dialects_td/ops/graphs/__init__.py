"""Graphs, given as lists of edges or as compressed columns."""
