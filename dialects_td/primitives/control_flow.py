"""`if` and `while`, and the Python functions that build them.

Regions use outer values directly. Their Vjp rules need the autodiff driver, and live beside it.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, extents, structure
from pyir.dialects_td.core.analysis import Analysis, RegionOp
from pyir.dialects_td.core.builder import IRBuilder, inside, ir_of
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.declaration import CfOp, PdOp, Terminator
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Region, Result, Results, Variadic
from pyir.dialects_td.core.nests import Nest, merge
from pyir.dialects_td.core.promotion import converted
from pyir.dialects_td.core.registry import cf, pd
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.values import Hidden, Tensor, Value, scalar

Body = Callable[..., Sequence[Any]]


class YieldOp(CfOp, name="yield", traits=[Terminator]):
    """Ends a region. In a `while`, the first value is the next condition."""

    inputs: Variadic

    def infer(self) -> tuple[()]:
        return ()


def _require_condition(condition: Value) -> None:
    if not isinstance(condition, Tensor) or condition.dtype != dtypes.BOOL:
        raise IRError(f"a condition must be a tensor of one bool, not {condition.type}")
    message = "a condition must have one element, not the shape "
    require(condition.size == 1, message, condition.shape)


def _require_count(found: Sequence[Any], wanted: Sequence[Any], what: str) -> None:
    if len(found) != len(wanted):
        raise IRError(f"{what} has {len(found)} values, but needs {len(wanted)}")


def _merge(first: Sequence[Value], second: Sequence[Value], hidden: Hidden) -> list[Value]:
    _require_count(second, first, "the second path")
    return merge(first, second, hidden)


def _carried(yielded: Sequence[Value], inits: Sequence[Value]) -> Sequence[Value]:
    """The next carries, from what the body of a loop yields."""
    if not yielded:
        raise IRError("the body must yield a condition")
    condition, *following = yielded
    _require_count(following, inits, "the body's yield, after the condition,")
    _require_condition(condition)
    return following


def _like(x: Value, other: Value, hidden: Hidden) -> Value:
    """A number takes the dtype and the shape of what another path gives."""
    if not (isinstance(x, Tensor) and isinstance(other, Tensor) and x.is_weak):
        return x
    if (x.is_float and not other.is_float) or (x.is_complex and not other.is_complex):
        return x
    if x.dtype != other.dtype or not other.is_weak:
        x = converted(x, other.dtype)
        x.is_weak = other.is_weak
    is_known = extents.provably_same(other.copy(hidden).shape, other.shape)
    return pd.expand(x, other.shape) if x.rank == 0 and other.rank and is_known else x


def _all_like(xs: Sequence[Value], others: Sequence[Value], hidden: Hidden = ()) -> list[Value]:
    _require_count(others, xs, "the second path")
    return [_like(x, other, hidden) for x, other in zip(xs, others, strict=True)]


class IfOp(PdOp, RegionOp, name="if", has_vjp=True):
    """Runs one of two regions."""

    cond: Tensor
    true_block: Region
    false_block: Region
    outputs: Results

    def infer_regions(self, analysis: Analysis) -> list[Value]:
        _require_condition(self.cond)
        if len(self.true_block.arguments) or len(self.false_block.arguments):
            raise IRError("the regions take no arguments")
        with Scope() as scope:
            first = analysis.block(self.true_block, [])
            second = analysis.block(self.false_block, [])
        return _merge(first, second, scope)


class WhileOp(PdOp, RegionOp, name="while", has_vjp=True):
    """Runs the body while the condition holds. The body yields the next condition and carries."""

    cond: Tensor
    inputs: Variadic
    body: Region
    outputs: Results

    def infer_regions(self, analysis: Analysis) -> list[Value]:
        _require_condition(self.cond)
        _require_count(self.body.arguments, self.inputs, "the body's argument list")

        def trip(carries: list[Value]) -> Sequence[Value]:
            return _carried(analysis.block(self.body, carries), carries)

        return analysis.nest.fixed_point(self.body, self.inputs, trip).results


def fill(region: ir.Region, arguments: Sequence[Value], body: Body) -> Sequence[Value]:
    """Give `region` a block that yields what `body` returns. Enter the op's scope first."""
    target = current()
    assert isinstance(target, IRBuilder)
    block = region.blocks.append(*(argument.type for argument in arguments))
    target.bind_block(block, arguments)
    with inside(block):
        results = body(*arguments)
        cf.yield_op(results)
    return results


def finish(operation: ir.Operation, results: list[Value]) -> list[Any]:
    target = current()
    assert isinstance(target, IRBuilder)
    target.bind(list(operation.results), results)
    return results


def cond(condition: Tensor, if_true: Body, if_false: Body) -> list[Any]:
    """Build an `if` from two functions that return equally many values."""
    _require_condition(condition)
    scope = Scope()
    if not current().makes_ir:
        with scope:
            a, b = if_true(), if_false()
            a, b = _all_like(a, b, scope), _all_like(b, a, scope)
        return merge(a, b, scope)
    operation = IfOp.create({"cond": ir_of(condition)}, {}, [])
    with scope:
        a, b = fill(operation.regions[0], [], if_true), fill(operation.regions[1], [], if_false)

    def adapt(block: ir.Block, own: Sequence[Value], others: Sequence[Value]) -> list[Value]:
        with scope, inside(block):
            adapted = _all_like(own, others, scope)
        for i, value in enumerate(adapted):
            structure.terminator(block).operands[i] = ir_of(value)
        return adapted

    true_block, false_block = structure.blocks(operation)
    results = merge(adapt(true_block, a, b), adapt(false_block, b, a), scope)
    types = [result.type for result in results]
    return finish(structure.recreate(operation, operation.operands, added=types), results)


def loop(
    condition: Tensor, inits: Sequence[Value], carries: Sequence[Value], body: Body
) -> list[Any]:
    """Build a `while` from facts about its carries, calling `body` once."""
    operands = {"cond": ir_of(condition), "inputs": list(map(ir_of, inits))}
    operation = WhileOp.create(operands, {}, [carry.type for carry in carries])
    with Scope() as scope:
        following = fill(operation.regions[0], carries, body)[1:]
    return finish(operation, _merge(carries, following, scope))


def while_loop(
    condition: Callable[..., Tensor],
    body: Body,
    inits: Sequence[Value],
    nest: Nest | None = None,
    site: Hashable = None,
) -> list[Any]:
    """Build a `while` from two functions of the carries.

    `body` is called again if a carry changes its type. Loops that share a `nest` do that together.
    """
    target = current()
    drafts: list[ir.Operation] = []  # The op that holds the latest body.

    def step(*carries: Value) -> list[Value]:
        following = _all_like(body(*carries), carries)
        return [condition(*following), *following]

    def trip(carries: list[Value]) -> Sequence[Value]:
        if not isinstance(target, IRBuilder):
            return _carried(step(*carries), carries)
        if drafts:
            target.discard(drafts.pop())
        drafts.append(ir.Operation.create(WhileOp.op_name, regions=1).operation)
        return _carried(fill(drafts[0].regions[0], carries, step), carries)

    starts, results = (nest or Nest()).fixed_point(site, inits, trip)
    inits = _all_like(inits, starts)
    _require_condition(first := condition(*inits))
    if not drafts:
        return results
    operands = {"cond": ir_of(first), "inputs": list(map(ir_of, inits))}
    operation = WhileOp.create(operands, {}, [result.type for result in results])
    structure.blocks(drafts[0])[0].append_to(operation.regions[0])
    structure.erase(drafts[0])
    return finish(operation, results)


def for_loop(count: Extent, body: Body, inits: Sequence[Value]) -> list[Any]:
    """Call `body(i, *carries)` for each i below `count`, as a loop. `i` is an extent."""
    _, *results = while_loop(
        lambda i, *_: i < count,
        lambda i, *carries: [i + 1, *body(i.extent, *carries)],
        [scalar(0, dtypes.INT64), *inits],
    )
    return results


def when(condition: Extent, if_true: Body, if_false: Body) -> list[Any]:
    """`cond` on a predicate over extents."""
    if isinstance(condition, int):
        return list(if_true() if condition else if_false())
    return cond(scalar(condition, dtypes.BOOL), if_true, if_false)


class SelectInputOp(PdOp, name="select_input"):
    """The input at the index `mask`."""

    mask: Int
    inputs: Variadic
    out: Result[Value]

    def decompose(self) -> Value:
        is_valid = extents.all_of(self.mask >= 0, self.mask < len(self.inputs))
        require(is_valid, "the mask is out of range: ", self.mask)

        def pick(i: int) -> list[Value]:
            if i == len(self.inputs) - 1:
                return [self.inputs[i]]
            return when(extents.equal(self.mask, i), lambda: [self.inputs[i]], lambda: pick(i + 1))

        return pick(0)[0]
