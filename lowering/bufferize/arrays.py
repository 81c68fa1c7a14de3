"""A tensor array as growables: its items end to end, and a table with a row for each.

If all items have one static shape, item i starts at i times their size, and its row only tells
whether it exists. Otherwise the row also has the item's start, its room and its extents. An item
that outgrows its room gets twice as much at the end, so less than half of the space is ever lost.
No row beyond the array's length says that its item exists.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from iree.compiler import ir

from pyir.lowering.bufferize import mem
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Operand, Scalar

_EXISTS, _START, _ROOM, _EXTENTS = range(4)
_TOO_MANY_ROWS = 1 << 48  # More cannot be allocated either, but their size could overflow.


class ArrayLayout:
    """What the arrays that may stand in for one another have in common."""

    def __init__(self, written: Sequence[ir.Type], read: Sequence[ir.Type], word: ir.Type) -> None:
        self.word = word
        self.elements = list(dict.fromkeys(type.element_type for type in (*written, *read)))
        shapes = {tuple(type.shape) for type in written}
        is_even = len(shapes) == 1 and written[0].has_static_shape
        is_even = is_even and all(type.rank == written[0].rank for type in read)
        self.shape = written[0].shape if is_even else None
        self.axes = sorted({axis for type in read for axis, n in enumerate(type.shape) if n < 0})
        self.width = 1 if is_even else _EXTENTS + len(self.axes)

    @property
    def types(self) -> list[ir.Type]:
        """Those of an array's `parts`."""
        growables = [
            ir.RankedTensorType.get([structured.DYNAMIC], x) for x in (self.word, *self.elements)
        ]
        return [self.word, self.word, *growables]

    def new(self) -> "Array":
        zero = scalar.constant(0, self.word).value
        growables = (mem.create("growable", [type], 0).result for type in self.types[2:])
        return self.join([zero, zero, *growables])

    def join(self, parts: Sequence[ir.Value]) -> "Array":
        length, end, table, *items = parts
        by_element = dict(zip(self.elements, items, strict=True))
        return Array(self, to_index(Scalar(length)), to_index(Scalar(end)), table, by_element)


@dataclass(frozen=True)
class Array:
    layout: ArrayLayout
    length: Scalar
    end: Scalar  # Of the room that has been given out.
    table: ir.Value
    items: dict[ir.Type, ir.Value]  # One stack may hold arrays of several element types.

    @property
    def parts(self) -> list[ir.Value]:
        words = (from_index(x, self.layout.word).value for x in (self.length, self.end))
        return [*words, self.table, *self.items.values()]

    def _entry(self, i: Scalar, column: int) -> Scalar:
        position = i * self.layout.width + column
        word = mem.create("read_word", [self.layout.word], self.table, position).result
        return to_index(Scalar(word))

    def _with_entries(self, i: Scalar, entries: dict[int, Operand]) -> "Array":
        table, row = self.table, i * self.layout.width
        for column, entry in entries.items():
            word = from_index(scalar.index(entry), self.layout.word)
            table = mem.create("write", [table.type], table, row + column, word).result
        return replace(self, table=table)

    def _with_row(self, i: Scalar) -> "Array":
        count = (scalar.minimum(i, _TOO_MANY_ROWS) + 1) * self.layout.width
        return replace(self, table=_reserve(self.table, count))

    def has(self, i: Scalar) -> Scalar:
        is_inside = (i >= 0) & (i < self.length)
        return structured.if_else(
            is_inside, lambda: [self._entry(i, _EXISTS).differs(0)], lambda: [is_inside]
        )[0]

    def read(self, i: Scalar, type: ir.Type, place: str) -> ir.Value:
        structured.check(self.has(i), [f"{place}: ", *checks.no_item(i, self.length)])
        shape, axes = self.layout.shape, self.layout.axes
        if shape is not None:
            start, extents = i * mem.product(shape), mem.open_extents(type, shape)
        else:
            start = self._entry(i, _START)
            open_axes = (axis for axis, n in enumerate(type.shape) if n < 0)
            extents = [self._entry(i, _EXTENTS + axes.index(axis)) for axis in open_axes]
        return mem.create("read", [type], self.items[type.element_type], start, *extents).result

    def set(self, i: Scalar, item: ir.Value | None) -> "Array":
        array = replace(self._with_row(i), length=scalar.maximum(self.length, i + 1))
        if item is None:
            return array._with_entries(i, {_EXISTS: 0})
        shape = [n if isinstance(n, int) else Scalar(n) for n in structured.sizes_of(item)]
        count = mem.product(shape)
        if self.layout.shape is None:
            array, start = array._with_room(i, shape, scalar.index(count))
        else:
            start = i * count
        element = item.type.element_type
        items = _reserve(self.items[element], start + count)
        items = mem.create("write", [items.type], items, start, item).result
        return replace(array._with_entries(i, {_EXISTS: 1}), items=self.items | {element: items})

    def _with_room(
        self, i: Scalar, shape: Sequence[int | Scalar], count: Scalar
    ) -> tuple["Array", Scalar]:
        """The array with a place for an item, and its start."""
        start, room = self._entry(i, _START), self._entry(i, _ROOM)
        fits = count <= room
        start = scalar.select(fits, start, self.end)
        room = scalar.select(fits, room, scalar.maximum(count, room * 2))
        entries: dict[int, Operand] = {_START: start, _ROOM: room}
        for column, axis in enumerate(self.layout.axes, _EXTENTS):
            if axis < len(shape):
                entries[column] = shape[axis]
        end = scalar.select(fits, self.end, self.end + room)
        return replace(self._with_entries(i, entries), end=end), start

    def truncate(self, count: Scalar) -> "Array":
        def clear(row: Scalar, table: Scalar) -> list[Scalar]:
            i = to_index(row)
            cleared = replace(self, table=table.value)._with_row(i)._with_entries(i, {_EXISTS: 0})
            return [i + 1 < self.length, row + 1, Scalar(cleared.table)]

        length = scalar.minimum(count, self.length)
        _, table = structured.repeat(
            clear, from_index(length, self.layout.word), Scalar(self.table)
        )
        return replace(self, length=length, table=table.value)


def _reserve(growable: ir.Value, count: Scalar) -> ir.Value:
    return mem.create("reserve", [growable.type], growable, count).result
