"""How primitives become linalg and scf, and how those are stored and scheduled for a target."""
