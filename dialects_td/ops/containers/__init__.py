"""Arrays, and sparse rows."""
