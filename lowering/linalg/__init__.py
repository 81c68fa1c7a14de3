"""From primitives to linalg and scf."""
