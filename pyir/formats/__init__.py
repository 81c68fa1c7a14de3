"""The files that pyir reads and writes."""
