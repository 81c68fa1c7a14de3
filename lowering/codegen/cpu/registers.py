"""Tile sizes, which follow from the width and the number of a processor's vector registers."""

from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core.extents import Extent

# Each row of a tile keeps its address in a general-purpose register, and x86 has 16 of those.
_MOST_ROWS = 10


@dataclass(frozen=True)
class Registers:
    bytes: int
    count: int

    def lanes(self, element: ir.Type) -> int:
        return self.bytes // max(element.width // 8, 4)

    def tile_rows(self, vectors: int, most: int = _MOST_ROWS) -> int:
        """Rows of `vectors` accumulators that fit beside one row of the filter and a broadcast."""
        return min((self.count - vectors - 1) // vectors, most)

    def panel_width(self, columns: Extent, element: ir.Type) -> int:
        """The width for which padding and loads waste the least time."""
        lanes = self.lanes(element)
        if not isinstance(columns, int):
            return 2 * lanes

        def time(vectors: int) -> float:
            rows, panels = self.tile_rows(vectors), -(-columns // (vectors * lanes))
            products, loads = rows * vectors, rows + vectors
            return panels * (max(products, loads) + loads / 4) / rows

        return lanes * min(range(1, self.count // 8 + 1), key=time)


def even_length(count: Extent, most: int) -> int:
    """The shortest length that cuts `count` into as few tiles as `most` does."""
    return -(-count // -(-count // most)) if isinstance(count, int) and count else most
