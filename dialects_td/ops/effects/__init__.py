"""Mutation and printing."""
