"""Elementwise functions, reductions, scans and transforms."""
