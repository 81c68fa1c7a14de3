"""Fuses linalg ops into groups, and generates a kernel for each, for any kind of machine."""
