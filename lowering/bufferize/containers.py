"""Gives stacks and arrays their storage: host lists, which take any shapes in constant time."""

from collections.abc import Callable, Sequence

from iree.compiler import ir, rewrite

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.rewriting import apply_patterns
from pyir.dialects_td.primitives import stacks
from pyir.dialects_td.primitives.arrays import (
    ArrayHasOp,
    ArrayLengthOp,
    ArrayReadOp,
    ArraySetOp,
    ArrayTruncateOp,
    CreateArrayOp,
)
from pyir.dialects_td.primitives.printing import ShowOp
from pyir.lowering.bufferize import buffers, lists, ownership
from pyir.lowering.bufferize.random_state import store_random_state
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.conversion import simplify
from pyir.lowering.linalg.indices import to_index
from pyir.lowering.linalg.rules.control_flow import pass_on, passed_type, receive


def store_containers(module: ir.Module) -> None:
    """Replace stacks and arrays by lists. An array is copied only if its old value is needed."""
    body = function.body_of(module)
    for value in structure.values(body):
        if isinstance(value.type, ir.OpaqueType):
            value.set_type(lists.list_type())
    store_random_state(module)

    updates = [(op, 0) for op in structure.walk(body) if op.name in ownership.ARRAY_UPDATES]
    fresh = (*ownership.ARRAY_UPDATES, CreateArrayOp.op_name)
    for operation, position in ownership.needed_copies(updates, lambda op: op.name in fresh):
        with ir.InsertionPoint(operation):
            operation.operands[position] = _copy(operation.operands[position])

    def as_pattern(rule: Callable[[ir.OpView], Sequence[ir.Value]]) -> Callable[..., bool]:
        def pattern(operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
            rewriter.replace_op(operation, list(rule(operation.opview)))
            return True

        return pattern

    apply_patterns(module.operation, {op.op_name: as_pattern(rule) for op, rule in _RULES.items()})
    simplify(module)


def _check(condition: Scalar, *message: str | int | Scalar) -> None:
    structured.check(condition, [f"{locations.describe(ir.Location.current)}: ", *message])


def _integer(tensor: ir.Value) -> Scalar:
    return to_index(structured.extract(tensor))


def _fill(items: ir.Value, start: Scalar, end: Scalar, item: Callable[[Scalar], ir.Value]) -> None:
    lists.resize(items, end)
    structured.each(start, end, lambda position: lists.put(items, position, item(position)))


def _copy(array: ir.Value) -> ir.Value:
    copy = lists.new()
    _fill(
        copy, scalar.index(0), lists.size(array), lambda i: lists.get(array, i, buffers.view_type())
    )
    return copy


def _push(op: ir.OpView) -> list[ir.Value]:
    """A tuple is its members, and then their number, so that a tuple may be empty."""
    top = lists.size(op.inlet)
    members = pass_on(op.inputs, [value.type for value in op.inputs])
    lists.resize(op.inlet, top + (len(members) + 1))
    for i, member in enumerate([*members, scalar.index(len(members)).value]):
        lists.store(op.inlet, top + i, member)
    return []


def _pop(op: ir.OpView) -> Sequence[ir.Value]:
    top, types = lists.size(op.outlet), [result.type for result in op.outputs]
    _check(top > 0, "the stack is empty")
    count = Scalar(lists.load(op.outlet, top - 1, ir.IndexType.get()))
    _check(count.equals(len(types)), f"the tuple does not have {len(types)} values")
    base = top - (len(types) + 1)
    members = [lists.load(op.outlet, base + i, passed_type(type)) for i, type in enumerate(types)]
    lists.resize(op.outlet, base)
    return receive(members, types)


def _length(op: ir.OpView) -> Sequence[ir.Value]:
    count = lists.size(op.x).convert("index_cast", op.out.type.element_type)
    return receive([count.value], [op.out.type])


def _has(op: ir.OpView) -> Scalar:
    position = _integer(op.i)
    is_inside = (position >= 0) & (position < lists.size(op.array))

    def is_set() -> list[Scalar]:
        return [~lists.is_null(lists.get(op.array, position, buffers.view_type()))]

    return structured.if_else(is_inside, is_set, lambda: [is_inside])[0]


def _read(op: ir.OpView) -> list[ir.Value]:
    _check(_has(op), *checks.no_item(_integer(op.i), lists.size(op.array)))
    return [
        buffers.from_view(lists.get(op.array, _integer(op.i), buffers.view_type()), op.out.type)
    ]


def _set(op: ir.OpView) -> list[ir.Value]:
    position, count = _integer(op.i), lists.size(op.array)
    _fill(op.array, count, scalar.maximum(count, position + 1), lambda _: lists.null_view())
    lists.put(op.array, position, lists.null_view() if op.x is None else buffers.to_view(op.x))
    return [op.array]


def _truncate(op: ir.OpView) -> list[ir.Value]:
    lists.resize(op.array, scalar.minimum(_integer(op.count), lists.size(op.array)))
    return [op.array]


def _print(op: ir.OpView) -> list[ir.Value]:
    structured.create(
        "hal.buffer_view.trace", [], [buffers.to_view(op.x)], key=op.attributes["message"]
    )
    return []


_RULES: dict[type[Op], Callable[[ir.OpView], Sequence[ir.Value]]] = {
    stacks.StackCreateOp: lambda op: [lists.new()] * 3,
    stacks.TuplePushOp: _push,
    stacks.TuplePopOp: _pop,
    stacks.HasElementsOp: lambda op: [structured.from_elements([lists.size(op.input) > 0], [1])],
    CreateArrayOp: lambda op: [lists.new()],
    ArrayLengthOp: _length,
    ArrayHasOp: lambda op: [structured.from_elements([_has(op)], [])],
    ArrayReadOp: _read,
    ArraySetOp: _set,
    ArrayTruncateOp: _truncate,
    ShowOp: _print,
}
