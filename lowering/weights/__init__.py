"""Moves the work that depends on the weights alone out of a call."""
