"""Ops that move elements, or read shapes."""
