"""Turns a loop's running sums of thin products, such as weight gradients, into few deep ones.

`total += a.T @ b` reads and writes all of `total` on each trip, for little arithmetic. Instead, the
rows of `a` and `b` collect in buffers, which are multiplied when they are full and after the loop.
"""

from dataclasses import dataclass
from typing import Any

from iree.compiler import ir

from dialects_td import dtypes, extents, structure, values
from dialects_td.analysis import Analysis, analyse
from dialects_td.builder import IRBuilder, defining_op
from dialects_td.extents import possibly, provably
from dialects_td.ops.arithmetic import AddOp
from dialects_td.ops.control_flow import WhileOp, loop, when
from dialects_td.ops.linear import DotOp, swap_last
from dialects_td.registry import prim
from dialects_td.rewriting import apply_rules
from dialects_td.tensors import full, narrow
from dialects_td.values import Tensor, Value, scalar
from pyir.passes.cleanup import cleanup

_ROWS = 48  # Of a buffer: deep enough for full speed, and small enough to stay in the cache.
_THIN = 12
_SMALLEST_TOTAL = 1024
# After the loop's own carries, each sum has these: its two buffers, and their count of rows.
_EXTRA = 3


@dataclass
class _Sum:
    position: int
    product: DotOp


def batch_outer_products(module: ir.Module) -> None:
    """Collect the thin products that a loop sums, and multiply them in batches."""
    if any(op.name == WhileOp.op_name for op in structure.walk(module.body)):
        target = analyse(module, IRBuilder(simplifies=True))
        apply_rules(module, target, {WhileOp: lambda op: _batch(op, target)})
        cleanup(module)


def _only_user(value: ir.Value) -> ir.Operation | None:
    users = structure.users(value)
    return users[0] if len(users) == 1 else None


def _find(op: WhileOp, position: int, target: IRBuilder) -> _Sum | None:
    total, following = op.body.arguments[position], structure.yielded(op.body)[position + 1]
    add = _only_user(total)
    if add is None or add.name != AddOp.op_name or add.result != following:
        return None
    (term,) = (target.facts[x] for x in add.operands if x != total)
    product = defining_op(term, DotOp) if isinstance(term, Tensor) else None
    if not product or product.out.type != total.type or not total.type.has_static_shape:
        return None
    is_alone = _only_user(term.ir) and _only_user(following) and product.operation.block == op.body
    is_large = product.out.rank == 2 and provably(product.out.size >= _SMALLEST_TOTAL)
    may_be_thin = possibly(product.y.shape[0] <= _THIN)
    return _Sum(position, product) if is_alone and is_large and may_be_thin else None


def _batch(op: WhileOp, target: IRBuilder) -> tuple[Value, ...] | None:
    count = len(op.inputs)
    if not (sums := [found for i in range(count) if (found := _find(op, i, target))]):
        return None
    inits = list(op.inputs)
    for out in (x.product.out for x in sums):
        inits += [*(full((_ROWS, n), 0, out.dtype) for n in out.shape), scalar(0, dtypes.INT64)]
    factors = [factor.ir for x in sums for factor in (x.product.x, x.product.y)]

    def places(i: int) -> list[int]:
        return [sums[i].position, *range(count + i * _EXTRA, count + (i + 1) * _EXTRA)]

    def trip(*carries: Any) -> list[Value]:
        condition, *made = Analysis(target).inline(op.body, carries[:count], factors)
        following = [*made[:count], *carries[count:]]
        for i in range(len(sums)):
            given: list[Any] = [*made[count + 2 * i :][:2], *(carries[j] for j in places(i))]
            for place, value in zip(places(i), _add(*given), strict=True):
                following[place] = value
        return [condition, *following]

    facts = [*(target.facts[x] for x in op.body.arguments), *inits[count:]]
    mark = min((x.serial for x in facts), default=values.now()) - 1
    results = loop(op.cond, inits, [x.join(x, mark) for x in facts], trip)
    for i, entry in enumerate(sums):
        results[entry.position] = _settled(*(results[place] for place in places(i)))
    return tuple(results[:count])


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
