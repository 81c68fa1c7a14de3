"""Equivalent forms for what stock IREE fails to compile, or compiles wrongly."""
