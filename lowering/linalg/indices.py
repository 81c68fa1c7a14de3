"""The former place of `core.indices`."""

from pyir.lowering.core.indices import from_index, to_index

__all__ = ["from_index", "to_index"]
