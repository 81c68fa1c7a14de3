"""Keeps accurate the sums that a backward pass makes over any number of trips.

A sum becomes two, in f32 at least. Terms go to the `low` one. That is folded into the `high` one
before it can grow, and keeps only what the folding rounds away. For whole tensors this happens
every few terms. For a slice, rows or an item it happens at once, and only there.
"""

import math
from functools import partial
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, extents, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.cotangents import BLOCK, sum_dtype, zeros_like
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import where, widen
from pyir.dialects_td.core.values import Array, Tensor, Value, scalar
from pyir.dialects_td.ops.containers.arrays import ArrayAddOp, add_items, empty_like
from pyir.dialects_td.primitives.arithmetic import AddOp
from pyir.dialects_td.primitives.arrays import CreateArrayOp, item_or_zeros
from pyir.dialects_td.primitives.control_flow import WhileOp, cond
from pyir.dialects_td.primitives.gathers import ScatterOp
from pyir.dialects_td.primitives.movement import BroadcastOp, TransposeOp, UpdateSliceOp
from pyir.dialects_td.primitives.stacks import TuplePopOp
from pyir.transforms.cleanup import cleanup
from pyir.transforms.dataflow import enclosing
from pyir.transforms.running_sums import (
    Accumulator,
    Path,
    State,
    Step,
    backward_loops,
    clears,
    find_sums,
    replace_sums,
)


def compensate_long_sums(module: ir.Module) -> None:
    """Make the sums of backward loops accurate, and decompose the additions to arrays."""
    adds_to_array = any(op.name == ArrayAddOp.op_name for op in structure.walk(module.body))
    if backward_loops(module):
        target = analyse(module, IRBuilder())
        if paths := find_sums(module, target, _is_worthwhile):
            replace_sums([(x, _accumulator_for(x, target)) for x in paths], target)
            cleanup(module)
    if adds_to_array:
        target = analyse(module, IRBuilder(lambda op: op.defines("decompose"), simplifies=True))
        apply_rules(module, target, {ArrayAddOp: ArrayAddOp.decompose})
        cleanup(module)


def _accumulator_for(path: Path, target: IRBuilder) -> Accumulator:
    total = target.facts[path.block.arguments[path.position]]
    return _Items(total) if isinstance(total, Array) else _Elements(path, target)


def _is_worthwhile(path: Path, target: IRBuilder) -> bool:
    steps = [target.read(step.operation) for step in path.steps()]
    if any(_clears_most(op, path) for op in steps):
        return False
    if _adds_whole_tensors(path):
        return True
    # A buffer that an outer loop updates must not be copied on each of its trips.
    init = path.owner.operands[path.position + 1]
    source = structure.producer(init)
    is_new = source is not None and source.name in (BroadcastOp.op_name, CreateArrayOp.op_name)
    if not is_new and any(op.name == WhileOp.op_name for op in enclosing(path.owner.results[0])):
        return False
    return not all(clears(op) or _moves_on(op, path, target) for op in steps)


def _clears_most(op: Op, path: Path) -> bool:
    """Then the carry is a state, as in a stencil, and no more a sum than the forward one is."""
    if not isinstance(op, UpdateSliceOp) or op.accumulate:
        return False
    sizes = zip(op.update.shape, op.x.shape, strict=True)
    is_narrow = any(isinstance(m, int) and extents.possibly(2 * m <= n) for m, n in sizes)
    return not is_narrow and not any(_varies(start, path.owner) for start in op.starts)


def _adds_whole_tensors(path: Path) -> bool:
    return any(step.operation.name == AddOp.op_name for step in path.steps())


def _moves_on(op: Op, path: Path, target: IRBuilder) -> bool:
    """Whether the op adds to other elements on each trip, as it does for `x[t]`."""
    if isinstance(op, UpdateSliceOp):
        sizes = ((n - 1) * step + 1 for n, step in zip(op.update.shape, op.steps, strict=True))
        windows = list(zip(op.starts, sizes, strict=True))
    elif isinstance(op, ArrayAddOp):
        windows = [(op.i, 1)]
    else:
        return not isinstance(op, ScatterOp)
    around = list(enclosing(op.results[0].ir))
    loops = [x for x in around[: around.index(path.owner) + 1] if x.name == WhileOp.op_name]
    return all(
        any(extents.provably(_stride(start, x, target) >= size) for start, size in windows)
        for x in loops
    )


def _varies(extent: Extent, loop: ir.Operation) -> bool:
    return any(loop in enclosing(leaf.source.ir) for leaf in extents.leaves(extent))


def _stride(start: Extent, loop: ir.Operation, target: IRBuilder) -> Extent:
    """How far `start` moves on each trip, or 0. It may also jump when a predicate changes."""

    def varies(atom: extents.Atom) -> bool:
        return not atom.is_predicate and _varies(atom.extent, loop)

    match [(atoms, k) for atoms, k in extents.terms(start).items() if any(map(varies, atoms))]:
        case [(atoms, factor)]:
            counter, *others = sorted(atoms, key=varies, reverse=True)
            if isinstance(counter, extents.Leaf) and not any(
                varies(x) or x.is_predicate for x in others
            ):
                step = _increment(counter.source.ir, loop, target)
                return abs(factor * step * extents.product(x.extent for x in others))
    return 0


def _increment(value: ir.Value, loop: ir.Operation, target: IRBuilder) -> int:
    """What the forward loop adds to a counter that `loop` pops. For other values it is 0."""
    pop = structure.producer(value)
    if pop is None or pop.name != TuplePopOp.op_name or pop.parent.operation != loop:
        return 0
    pushed: Any = target.facts[pop.operands[0]]
    if not pop.operands[0].owner.is_balanced or len(pushed.pushed) != len(pop.results):
        return 0
    counter = pushed.pushed[ir.OpResult(value).result_number]
    if structure.producer(counter.ir) is not None or not extents.provably(counter.size == 1):
        return 0
    body, position = counter.ir.owner, ir.BlockArgument(counter.ir).arg_number
    if body.owner.operation.name != WhileOp.op_name:
        return 0
    following: Any = target.facts[structure.yielded(body)[position + 1]]
    step = following.extent - counter.extent
    return step if isinstance(step, int) else 0


def _fold(high: Tensor, low: Tensor) -> list[Tensor]:
    """The rounded sum and its error, by Kahan's method. An infinite sum has no error."""
    total = high + low
    error = (high - total) + low
    return [total, where(abs(error) < math.inf, error, 0)]


class _Elements(Accumulator):
    """The state is the high sum, the low one, and the count of the terms in that."""

    def __init__(self, path: Path, target: IRBuilder) -> None:
        self.target = target
        self.has_blocks = _adds_whole_tensors(path)

    def start(self, total: Tensor) -> State:
        self.dtype = total.dtype
        return [zeros_like(low := widen(total)), low, scalar(0, dtypes.INT64)]

    def step(self, step: Step, op: Op, state: State) -> State:
        high, low, count = state
        low = step.repeat_on(low, op, self.target)
        match op:
            case UpdateSliceOp(accumulate=False):
                high = op.rebuild(x=high, update=zeros_like(widen(op.update)))
            case ScatterOp(accumulate=False):
                high = op.rebuild(x=high, updates=zeros_like(widen(op.updates)))
            case AddOp():
                count = count + 1
            case TransposeOp():
                high = op.rebuild(x=high)
            case UpdateSliceOp():
                parts = _fold(
                    *(prim.slice(x, op.starts, op.update.shape, op.steps) for x in (high, low))
                )
                high, low = map(
                    partial(prim.update_slice, starts=op.starts, steps=op.steps), (high, low), parts
                )
            case ScatterOp():
                parts = _fold(*(prim.gather(x, op.indices) for x in (high, low)))
                high, low = map(partial(prim.scatter, indices=op.indices), (high, low), parts)
        return [high, low, count]

    def read(self, op: Any, state: State) -> Tensor:
        return (op.rebuild(x=state[0]) + op.rebuild(x=state[1])).astype(op.out.dtype)

    def end_trip(self, state: State) -> State:
        high, low, count = state
        if not self.has_blocks:
            return state
        zero = scalar(0, dtypes.INT64)
        return cond(count >= BLOCK, lambda: [*_fold(high, low), zero], lambda: state)

    def finish(self, state: State) -> Value:
        return (state[0] + state[1]).astype(self.dtype)


class _Items(Accumulator):
    """The state is the arrays of the high and the low sums. The first has every item."""

    def __init__(self, carry: Array) -> None:
        self.carry = carry
        self.wide = Array(sum_dtype(carry.dtype), carry.item_shape)

    def start(self, total: Array) -> State:
        return [self._converted(total, self.wide), empty_like(self.wide)]

    def step(self, step: Step, op: Any, state: State) -> State:
        if clears(op):
            return [op.rebuild(array=x) for x in state]
        term = widen(op.x)
        high, low = (item_or_zeros(x, op.i, term) for x in state)
        parts = _fold(high, low + term)
        return [prim.array_set(x, op.i, part) for x, part in zip(state, parts, strict=True)]

    def read(self, op: Any, state: State) -> Tensor:
        return op.rebuild(**{op.operand_fields[0].name: state[0]}).astype(op.out.dtype)

    def finish(self, state: State) -> Value:
        return self._converted(state[0], self.carry)

    def _converted(self, array: Array, like: Array) -> Array:
        is_same = self.wide.dtype == self.carry.dtype
        return array if is_same else add_items(empty_like(like), array, like.dtype)
