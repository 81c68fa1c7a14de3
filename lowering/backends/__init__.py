"""The two forms of a compiled program."""
