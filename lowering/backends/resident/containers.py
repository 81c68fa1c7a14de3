"""Stacks and arrays in resident code.

A tuple on a stack is the bytes of its tensors, and then the extents that their types leave open. An
array is a table with an entry for each item: a slot, whether the item exists, and its shape.
"""

import zlib
from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.backends.resident import heap
from pyir.lowering.backends.resident.frame import (
    Frame,
    Size,
    Slot,
    Stored,
    byte_count,
    copy,
    read_shape,
    write_shape,
)
from pyir.lowering.backends.resident.pointers import WORD, Address, call, choose
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.scalar import Scalar

_EXISTS, _BYTES, _SHAPE = 2, 3, 4


def _whole_words(size: Size) -> Size:
    return (size + (WORD - 1)) & -WORD


class Stack:
    def __init__(self, frame: Frame, create: ir.OpView) -> None:
        self.frame = frame
        self.record = frame.state.word(frame.layout.reserve(heap.STACK_WORDS))
        first = self.record.word(heap.FIRST_SEGMENT).number
        heap.enter_segment(self.record, first, first + heap.HEADER)
        pushed = (list(op.operands)[1:] for op in structure.users(create.inlet))
        popped = (op.results for op in structure.users(create.outlet))
        kinds = {tuple(value.type for value in values) for values in (*pushed, *popped)}
        # Otherwise a tuple also has its static extents, and a tag that stands for its dtypes.
        self.is_uniform = len(kinds) == 1 and any(0 not in x.shape for x in min(kinds))

    def _recorded(self, types: Sequence[ir.Type]) -> list[tuple[int, int]]:
        """The members and the axes whose extents are on the stack."""
        extents = (
            (i, axis, n) for i, type in enumerate(types) for axis, n in enumerate(type.shape)
        )
        return [(i, axis) for i, axis, n in extents if n < 0 or not self.is_uniform]

    @staticmethod
    def _tag(types: Sequence[ir.Type]) -> int:
        return zlib.crc32(repr([(type.rank, type.element_type) for type in types]).encode())

    def push(self, members: Sequence[Stored], types: Sequence[ir.Type]) -> None:
        record = self.record
        shapes = (
            [x if n < 0 else n for x, n in zip(m.sizes, t.shape, strict=True)]
            for m, t in zip(members, types, strict=True)
        )
        sizes = list(map(byte_count, shapes, types))
        words = [members[i].sizes[axis] for i, axis in self._recorded(types)]
        words += [] if self.is_uniform else [self._tag(types)]
        total = sum(map(_whole_words, sizes), len(words) * WORD)
        is_full = record[heap.TOP] + total > record[heap.LIMIT]
        self.frame.get_memory(
            is_full, lambda: call("next_segment", self.frame.state, record, total)
        )
        top = Address.of(record[heap.TOP])
        record[heap.TOP] += total
        for member, size in zip(members, sizes, strict=True):
            copy(top, member.address, size)
            top += _whole_words(size)
        write_shape(top, words)

    def has_tuples(self) -> Scalar:
        is_unsure = heap.is_at_bottom(self.record)
        return choose(is_unsure, lambda: call("has_tuples", self.record), lambda: 1).differs(0)

    def pop(self, types: Sequence[ir.Type], place: str) -> list[Stored]:
        self.frame.check(self.has_tuples(), f"{place}: the stack is empty")
        top, recorded = self.record[heap.TOP], self._recorded(types)
        mismatch = f"{place}: the tuple on the stack has other types"
        if not self.is_uniform:
            top -= WORD
            self.frame.check(Address.of(top)[0].equals(self._tag(types)), mismatch)
        top -= len(recorded) * WORD
        shapes: list[list[Size]] = [list(type.shape) for type in types]
        for number, (i, axis) in enumerate(recorded):
            if (declared := types[i].shape[axis]) < 0:
                shapes[i][axis] = Address.of(top)[number]
            else:
                self.frame.check(Address.of(top)[number].equals(declared), mismatch)
        members = []
        for shape, type in reversed(list(zip(shapes, types, strict=True))):
            top -= _whole_words(byte_count(shape, type))
            members.append(Stored(Address.of(top), shape))
        self.record[heap.TOP] = top
        return members[::-1]


class Arrays:
    """An entry keeps its block when the array shrinks or is made anew, for the next item there."""

    def __init__(self, frame: Frame, most_axes: int) -> None:
        self.frame = frame
        self.words = _SHAPE + most_axes

    def _entry(self, table: Address, position: Scalar) -> Address:
        return table.word(position * self.words)

    def _table(self, slot: Slot, length: Size) -> Address:
        size = scalar.minimum(scalar.index(length), 2**48) * (self.words * WORD)
        return self.frame.reserve(self.frame.state.word(slot.word), size, "grow_table")

    def new(self) -> Stored:
        slot = self.frame.new_slot()
        return Stored(self.frame.address_of(slot), [0], slot)

    def has(self, array: Stored, position: Scalar) -> Scalar:
        is_inside = (position >= 0) & (position < array.sizes[0])
        return choose(
            is_inside, lambda: self._entry(array.address, position)[_EXISTS], lambda: 0
        ).differs(0)

    def read(self, array: Stored, position: Scalar, type: ir.Type, place: str) -> Stored:
        message = [f"{place}: ", *checks.no_item(position, array.sizes[0])]
        self.frame.check(self.has(array, position), message)
        entry = self._entry(array.address, position)
        return Stored(Address.of(entry[0]), read_shape(entry.word(_SHAPE), type))

    def set(self, array: Stored, position: Scalar, item: Stored | None, type: ir.Type) -> Stored:
        assert isinstance(array.home, Slot)
        length = scalar.maximum(position + 1, array.sizes[0])
        table = self._table(array.home, length)
        structured.each(
            array.sizes[0], position, lambda i: self._entry(table, i).__setitem__(_EXISTS, 0)
        )
        entry = self._entry(table, position)
        if item is not None:
            entry[_BYTES] = size = byte_count(item.sizes, type)
            copy(self.frame.reserve(entry, size), item.address, size)
            write_shape(entry.word(_SHAPE), item.sizes)
        entry[_EXISTS] = int(item is not None)
        return Stored(table, [length], array.home)

    def copy(self, array: Stored) -> Stored:
        frame, slot, length = self.frame, self.frame.new_slot(), scalar.index(array.sizes[0])
        table = self._table(slot, length)

        def copy_item(i: Scalar, is_whole: Scalar) -> list[Scalar]:
            source, target = self._entry(array.address, i), self._entry(table, i)
            size = source[_BYTES] * source[_EXISTS]
            is_whole = choose(
                target[1] < size, lambda: call("grow", frame.state, target, size), lambda: 1
            )
            copy(
                Address.of(target[0]),
                Address.of(source[0]),
                scalar.select(is_whole.equals(0), 0, size),
            )
            copy(target.word(_EXISTS), source.word(_EXISTS), (self.words - _EXISTS) * WORD)
            return [is_whole.differs(0) & (i + 1 < length), i + 1, is_whole]

        frame.get_memory(
            length > 0, lambda: structured.repeat(copy_item, *map(scalar.index, (0, 1)))[1]
        )
        return Stored(table, [length], slot)
