"""Turns a backward loop's sums of thin products, such as weight gradients, into few deep ones.

`total += a.T @ b` reads and writes all of `total` on each trip, for little arithmetic. Instead, the
rows of `a` and `b` collect in buffers, which are multiplied when they are full and after the loop.
"""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, extents, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, defining_op
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import possibly, provably, provably_same
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import full, narrow, widen
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.arithmetic import AddOp, CastOp
from pyir.dialects_td.primitives.control_flow import when
from pyir.dialects_td.primitives.products import DotOp, swap_last
from pyir.transforms.cleanup import cleanup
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

_ROWS = 48  # Of a buffer: deep enough for full speed, and small enough to stay in the cache.
_THIN = 12
_SMALLEST_TOTAL = 1024


def batch_outer_products(module: ir.Module) -> None:
    """Collect the thin products that a backward loop sums, and multiply them in batches."""
    if backward_loops(module):
        with analyse(module, IRBuilder()) as target:
            paths = find_sums(module, target, _has_thin_products)
        if paths:
            replace_sums([(path, _Batches(target)) for path in paths], target)
            cleanup(module)


def _has_thin_products(path: Path, target: IRBuilder) -> bool:
    adds = [step for step in path.steps() if step.operation.name == AddOp.op_name]
    is_cleared = any(clears(target.read(step.operation)) for step in path.steps())
    return not (path.is_read or is_cleared) and any(_thin_product(step, target) for step in adds)


def _thin_product(step: Step, target: IRBuilder) -> DotOp | None:
    term: Tensor = step.term(target)
    total: Any = target.facts[step.operation.operands[step.position]]
    terms = [term]
    while (
        (cast := defining_op(terms[-1], CastOp)) and cast.x.is_float and cast.x.dtype.itemsize <= 4
    ):
        terms.append(cast.x)
    product = defining_op(terms[-1], DotOp)
    if not product or not total.type.has_static_shape or not provably_same(term.shape, total.shape):
        return None
    is_alone = all(len(structure.users(x.ir)) == 1 for x in terms)
    is_here = product.operation.block == step.operation.block
    is_large = term.rank == 2 and provably(term.size >= _SMALLEST_TOTAL)
    may_be_thin = possibly(product.y.shape[0] <= _THIN)
    return product if is_alone and is_here and is_large and may_be_thin else None


class _Batches(Accumulator):
    """The state is the total, the two buffers, and their count of rows."""

    def __init__(self, target: IRBuilder) -> None:
        self.target = target

    def start(self, total: Tensor) -> State:
        self.dtype = total.dtype
        total = widen(total)
        buffers = (full((_ROWS, n), 0, total.dtype) for n in total.shape)
        return [total, *buffers, scalar(0, dtypes.INT64)]

    def step(self, step: Step, op: Op, state: State) -> State:
        total, *rest = state
        if isinstance(op, AddOp) and (product := _thin_product(step, self.target)):
            return _add(product.x.astype(total.dtype), product.y.astype(total.dtype), *state)
        return [step.repeat_on(total, op, self.target), *rest]

    def finish(self, state: State) -> Tensor:
        return _settled(*state).astype(self.dtype)


def _settled(total: Tensor, left: Tensor, right: Tensor, used: Tensor) -> Tensor:
    rows = extents.clamp(used.extent, 0, _ROWS)
    return total + prim.dot(swap_last(narrow(left, 0, 0, rows)), narrow(right, 0, 0, rows))


def _add(x: Tensor, y: Tensor, *state: Tensor) -> list[Tensor]:
    """The total, the buffers and their count of rows, with `x @ y` added."""
    rows, (total, left, right, used) = y.shape[0], state

    def emptied() -> list[Tensor]:
        return [_settled(*state), scalar(0, dtypes.INT64)]

    def collect() -> list[Tensor]:
        new_total, first = when(used.extent + rows > _ROWS, emptied, lambda: [total, used])
        pairs = (left, swap_last(x)), (right, y)
        filled = [prim.update_slice(a, b, (first.extent, 0), (1, 1)) for a, b in pairs]
        return [new_total, *filled, first + rows]

    return when(rows <= _THIN, collect, lambda: [total + prim.dot(x, y), left, right, used])
