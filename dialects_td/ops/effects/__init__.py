"""Mutation, printing and assertions."""
