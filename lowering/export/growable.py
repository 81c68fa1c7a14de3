"""Stacks, arrays and the random counter as plain tensors.

The result writes to variables, as Paddle's programs do, so `to_ssa` threads them through control
flow. Elements lie end to end in flat tensors that double when they are full. A stack owns those,
and keeps extents beside its elements. An array is a table with a row for each item, which points
into flat tensors that all arrays share and that are only ever appended to.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents, function, locations, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, as_list
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.dtypes import BOOL, INT64, DType
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import builtin, pd, prim
from pyir.dialects_td.core.tensors import flat, full, narrow, reshape
from pyir.dialects_td.core.values import Array, Tensor, Value, scalar
from pyir.dialects_td.ops.effects.mutation import AssignOp
from pyir.dialects_td.primitives import stacks
from pyir.dialects_td.primitives.arrays import (
    ArrayHasOp,
    ArrayLengthOp,
    ArrayReadOp,
    ArraySetOp,
    ArrayTruncateOp,
    CreateArrayOp,
)
from pyir.dialects_td.primitives.control_flow import when
from pyir.dialects_td.primitives.random import NextKeyOp

RANDOM_COUNTER = "pyir.random_counter"

_FIRST_CAPACITY = 64  # Never 0: IREE mishandles a loop that grows an empty tensor.
_HOLE = -1


class _Variable:
    def __init__(self, initial: Tensor) -> None:
        self.home = initial

    def read(self) -> Tensor:
        """The value here, about which nothing is known but its rank."""
        found = Tensor(self.home.dtype, [None] * self.home.rank)
        found.ir = AssignOp.create({"x": self.home.ir}, {}, [found.type]).result
        return found

    def write(self, value: Tensor) -> None:
        operands = {"x": value.ir, "output": self.home.ir}
        DECLARATIONS["pd.assign_out_"].create(operands, {}, [value.type])


class _Pile:
    """Elements of one dtype, of which the first `top` are in use."""

    def __init__(self, dtype: DType) -> None:
        self.data = _Variable(pd.full((_FIRST_CAPACITY,), 0, dtype))
        self.top = _Variable(scalar(0, INT64))

    def append(self, x: Tensor) -> Extent:
        """Return where x starts."""
        data, start = self.data.read(), self.top.read().extent
        end = start + x.size
        (data,) = when(end > data.size, lambda: [prim.pad(data, [0], [end])], lambda: [data])
        self.data.write(prim.update_slice(data, flat(x), [start], [1]))
        self.top.write(scalar(end, INT64))
        return start

    def read(self, start: Extent, shape: Sequence[Extent]) -> Tensor:
        return reshape(narrow(self.data.read(), 0, start, extents.product(shape)), shape)

    def pop(self, shape: Sequence[Extent]) -> Tensor:
        start = self.top.read().extent - extents.product(shape)
        self.top.write(scalar(start, INT64))
        return self.read(start, shape)


class _Piles:
    """A pile for each dtype, made before `anchor` when it is first needed."""

    def __init__(self, anchor: ir.Operation) -> None:
        self.anchor = anchor
        self.piles: dict[DType, _Pile] = {}

    def __getitem__(self, dtype: DType) -> _Pile:
        if dtype not in self.piles:
            with ir.InsertionPoint(self.anchor):
                self.piles[dtype] = _Pile(dtype)
        return self.piles[dtype]


class _Stack:
    def __init__(self, create: stacks.StackCreateOp, tuples: Sequence[Sequence[Tensor]]) -> None:
        if len({tuple((x.dtype, x.rank) for x in members) for members in tuples}) > 1:
            raise Unsupported("to be exported, a stack's tuples must agree in dtypes and ranks")
        self.is_balanced = create.is_balanced
        self.piles = _Piles(create.operation)
        self.depth = _Variable(scalar(0, INT64))
        # For each extent of each member: its value if all tuples have it, or else `None`.
        columns = zip(*([n for x in members for n in x.shape] for members in tuples), strict=True)
        self.fixed = [
            ns[0] if isinstance(ns[0], int) and len(set(ns)) == 1 else None for ns in columns
        ]

    def push(self, members: Sequence[Tensor]) -> None:
        for x in members:
            self.piles[x.dtype].append(x)
        shapes = (n for x in members for n in x.shape)
        if varying := [n for n, fixed in zip(shapes, self.fixed, strict=True) if fixed is None]:
            self.piles[INT64].append(_pack(varying))
        self.depth.write(self.depth.read() + 1)

    def pop(self, likes: Sequence[Tensor]) -> list[Tensor]:
        """The extents of `likes` that read none of them hold, and equal ones stay equal."""
        depth = self.depth.read().extent
        if not self.is_balanced:
            require(depth > 0, "the stack is empty")
        self.depth.write(scalar(depth - 1, INT64))
        count = self.fixed.count(None)
        saved = iter(_unpack(self.piles[INT64].pop([count])) if count else ())
        found = iter([next(saved) if n is None else n for n in self.fixed])
        renamed: dict[Extent, Extent] = {}
        shapes = []
        for x in likes:
            pairs = zip(x.shape, found, strict=False)
            shapes.append([renamed.setdefault(m, n) if _reads(m, likes) else m for m, n in pairs])
        last_first = reversed(list(zip(likes, shapes, strict=True)))
        return [self.piles[x.dtype].pop(shape) for x, shape in last_first][::-1]


def _pack(numbers: Sequence[Extent]) -> Tensor:
    return prim.pack([scalar(n, INT64) for n in numbers])


def _unpack(row: Tensor) -> list[Extent]:
    return [reshape(narrow(row, 0, i, 1), ()).extent for i in range(row.static_shape[0])]


def _reads(extent: Extent, sources: Sequence[Value]) -> bool:
    return any(leaf.source is x for leaf in extents.leaves(extent) for x in sources)


class _Converter:
    def __init__(self, ops: Sequence[Op], anchor: ir.Operation) -> None:
        self.anchor = anchor
        self.heap = _Piles(anchor)
        items = [op.x for op in ops if isinstance(op, ArraySetOp) and op.x is not None]
        items += [op.out for op in ops if isinstance(op, ArrayReadOp)]
        # A row is where the item starts, and its extents. A spare row ends each table.
        self.width = 1 + max((x.rank for x in items), default=0)
        self.counter: _Variable | None = None
        self.stacks: dict[ir.Value, _Stack] = {}
        self.tuples: dict[ir.Value, list[Sequence[Value]]] = defaultdict(list)
        for op in ops:
            if isinstance(op, stacks.TuplePushOp | stacks.TuplePopOp):
                members = op.inputs if isinstance(op, stacks.TuplePushOp) else op.outputs
                self.tuples[_stack_of(op)].append(members)

    def tensor(self, value: Value) -> Tensor:
        """A tensor, or the table of an array."""
        if isinstance(value, Tensor):
            return value
        table = Tensor(INT64, [None, self.width])
        table.ir = value.ir
        return table

    def create_stack(self, op: stacks.StackCreateOp) -> None:
        tuples = [list(map(self.tensor, members)) for members in self.tuples[_stack_of(op)]]
        self.stacks[_stack_of(op)] = _Stack(op, tuples)

    def push(self, op: stacks.TuplePushOp) -> None:
        self.stacks[_stack_of(op)].push(list(map(self.tensor, op.inputs)))

    def pop(self, op: stacks.TuplePopOp) -> tuple[Tensor, ...]:
        likes = list(map(self.tensor, op.outputs))
        return tuple(self.stacks[_stack_of(op)].pop(likes))

    def has_elements(self, op: stacks.HasElementsOp) -> Tensor:
        return reshape(self.stacks[_stack_of(op)].depth.read() > 0, [1])

    def create_array(self, op: CreateArrayOp) -> Tensor:
        """The write hides the constants, or a read in a branch never taken would fail at once."""
        return _with_row(full([1, self.width], _HOLE, INT64), 0, [_HOLE])

    def length(self, array: Array) -> Extent:
        return self.tensor(array).shape[0] - 1

    def row(self, array: Array, i: Extent) -> list[Extent]:
        """An index that is out of range finds the spare row, which is a hole."""
        table = self.tensor(array)
        last = table.shape[0] - 1
        place = extents.select(extents.all_of(i >= 0, i < last), i, last)
        return _unpack(flat(narrow(table, 0, place, 1)))

    def has(self, op: ArrayHasOp) -> Tensor:
        return scalar(self.row(op.array, op.i)[0] > _HOLE, BOOL)

    def read(self, op: ArrayReadOp) -> Tensor:
        start, *saved = self.row(op.array, op.i)
        require(start > _HOLE, "the array index is out of range")
        pairs = zip(op.array.item_shape, saved, strict=False)
        return self.heap[op.out.dtype].read(start, [n if m is None else m for m, n in pairs])

    def set(self, op: ArraySetOp) -> Tensor:
        require(op.i >= 0, "the array index is negative")
        table = self.tensor(op.array)
        missing = extents.maximum(op.i + 2 - table.shape[0], 0)
        entries = [_HOLE] if op.x is None else [self.heap[op.x.dtype].append(op.x), *op.x.shape]
        return _with_row(prim.pad(table, [0, 0], [missing, 0], _HOLE), op.i, entries)

    def truncate(self, op: ArrayTruncateOp) -> Tensor:
        require(op.count >= 0, "the array is empty")
        table = self.tensor(op.array)
        count = extents.minimum(op.count, table.shape[0] - 1)
        return _with_row(narrow(table, 0, 0, count + 1), count, [_HOLE])

    def next_key(self, op: NextKeyOp) -> Tensor:
        if self.counter is None:
            with ir.InsertionPoint(self.anchor):
                like = [Tensor(INT64, ())]
                self.counter = _Variable(builtin.parameter(RANDOM_COUNTER, like=like))
        key = self.counter.read()
        self.counter.write(key + 1)
        return key


def _with_row(table: Tensor, i: Extent, entries: Sequence[Extent]) -> Tensor:
    return prim.update_slice(table, reshape(_pack(entries), [1, len(entries)]), [i, 0], [1, 1])


def _stack_of(op: Op) -> ir.Value:
    is_create = isinstance(op, stacks.StackCreateOp)
    return (op.operation if is_create else op.operation.operands[0].owner).results[0]


_RULES: dict[type[Op], Callable[[_Converter, Any], Any]] = {
    stacks.StackCreateOp: _Converter.create_stack,
    stacks.TuplePushOp: _Converter.push,
    stacks.TuplePopOp: _Converter.pop,
    stacks.HasElementsOp: _Converter.has_elements,
    CreateArrayOp: _Converter.create_array,
    ArrayLengthOp: lambda converter, op: _pack([converter.length(op.x)]),
    ArrayHasOp: _Converter.has,
    ArrayReadOp: _Converter.read,
    ArraySetOp: _Converter.set,
    ArrayTruncateOp: _Converter.truncate,
    NextKeyOp: _Converter.next_key,
}


def use_growable_tensors(module: ir.Module) -> None:
    """Rewrite a decomposed program. Its types are stale until it is analysed again."""
    body, target = function.body_of(module), analyse(module, IRBuilder())
    ops = [target.read(op) for op in structure.walk(body) if DECLARATIONS.get(op.name) in _RULES]
    converter = _Converter(ops, structure.operations(body)[0])
    with target:
        for op in ops:
            operation = op.operation
            with locations.blame(operation), locations.origin(operation):
                with ir.InsertionPoint(operation):
                    results = _RULES[type(op)](converter, op)
                for old, new in zip(
                    op.results, as_list(() if results is None else results), strict=False
                ):
                    old.ir.replace_all_uses_with(new.ir)
                    old.ir = new.ir
    for op in reversed(ops):
        structure.erase(op.operation)
