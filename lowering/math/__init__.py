"""Functions of real numbers, as plain arithmetic."""
