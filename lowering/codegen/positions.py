"""Places in a tensor, as symbolic indices."""

from dataclasses import dataclass

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably


def linearise(indices: Shape, shape: Shape) -> Extent:
    offset: Extent = 0
    for index, extent in zip(indices, shape, strict=True):
        offset = offset * extent + index
    return offset


def delinearise(offset: Extent, shape: Shape) -> Shape:
    """The inverse of `linearise`, for an offset that is in range."""
    indices: list[Extent] = []
    for axis in reversed(range(len(shape))):
        is_outermost = all(provably(extent == 1) for extent in shape[:axis])
        outer = 0 if is_outermost else offset // extents.maximum(shape[axis], 1)
        indices.append(offset - outer * shape[axis])
        offset = outer
    return tuple(indices[::-1])


def last_long_axis(shape: Shape) -> int:
    return max((axis for axis, extent in enumerate(shape) if possibly(extent != 1)), default=-1)


@dataclass(frozen=True)
class Position:
    """Both forms are kept, since each costs divisions to get from the other."""

    indices: Shape
    offset: Extent

    @classmethod
    def at(cls, indices: Shape, shape: Shape) -> "Position":
        return cls(indices, linearise(indices, shape))

    def reshaped(self, old: Shape, new: Shape) -> "Position":
        """The same element in another shape. Only axes that merge or split are divided."""
        indices: Shape = ()
        i = j = 0
        while j < len(new):
            a, b = extents.matching_prefixes(old[i:], new[j:])
            part = linearise(self.indices[i : i + a], old[i : i + a])
            indices += delinearise(part, new[j : j + b])
            i, j = i + a, j + b
        return Position(indices, self.offset)
