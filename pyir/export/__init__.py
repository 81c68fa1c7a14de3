"""What leaves pyir for other tools: linalg, the dialects' definitions, and pictures."""
