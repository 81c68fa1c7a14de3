"""Chooses which forward values a region saves, and which its backward pass computes again.

The choice is a minimum cut. Each value is two nodes: cutting the edge between them saves the value,
and cutting the edge from the source to the first computes it again.
"""

import math
from collections.abc import Iterable

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.declaration import DECLARATIONS, Op, Pure
from pyir.dialects_td.ops.effects.mutation import ShareDataOp
from pyir.dialects_td.primitives.arithmetic import DivideOp, Division, ElementwisePowOp
from pyir.dialects_td.primitives.builtin import CombineOp
from pyir.dialects_td.primitives.elementwise import Elementwise, FloatFunction, Formula
from pyir.dialects_td.primitives.movement import BroadcastOp, ReshapeOp, SliceOp, TransposeOp
from pyir.dialects_td.primitives.rounding import Stepwise
from pyir.dialects_td.primitives.shapes import PackOp

# These cost next to nothing, and their operands are no larger than their results.
_VIEWS = (BroadcastOp, CombineOp, PackOp, ReshapeOp, ShareDataOp, TransposeOp)
_SLOW = (FloatFunction, Formula, DivideOp, ElementwisePowOp)
# The costs of one element. An op on fewer elements than a vector holds takes as long as on one.
_TO_ADD, _TO_BE_SLOW, _TO_SAVE, _VECTOR = 1, 6, 16, 16
_TYPICAL_EXTENT = 32
_SOURCE, _SINK = "source", "sink"


def choose_what_to_save(
    forward: ir.Block, reverse: ir.Block
) -> tuple[list[ir.Value], list[ir.Operation]]:
    """The values to push, and the ops to run again, both in program order."""
    operations, free = structure.operations(forward), _free_values(forward)
    defined = [*forward.arguments, *(result for op in operations for result in op.results)]
    needed = set(structure.captures(reverse)).intersection(defined)
    exact = _compared_values(reverse)
    prices: dict[ir.Value, int] = {}
    reached = set(needed)
    for operation in reversed(operations):
        if reached.isdisjoint(results := list(operation.results)):
            continue
        if results[0] in free:
            prices.update(dict.fromkeys(results, 0))
            exact.update(() if exact.isdisjoint(results) else operation.operands)
        elif results[0] not in exact and (price := _price_to_repeat(operation)):
            prices[results[0]] = price
        reached.update(operation.operands if results[0] in prices else ())

    again = free
    if any(prices.values()):
        again = free | _cut([x for x in defined if x in reached], needed, prices, free)
    repeated = []
    for operation in reversed(operations):
        if not needed.isdisjoint(operation.results) and operation.results[0] in again:
            repeated.append(operation)
            needed.difference_update(operation.results)
            needed.update(operation.operands)
    return [value for value in defined if value in needed], repeated[::-1]


def _cut(
    values: list[ir.Value], needed: set[ir.Value], prices: dict[ir.Value, int], free: set[ir.Value]
) -> set[ir.Value]:
    """The values that are cheaper to compute again. An edge without a capacity cannot be cut."""
    import networkx

    graph, numbers = networkx.DiGraph(), {value: 2 * i for i, value in enumerate(values)}
    graph.add_nodes_from([_SOURCE, _SINK])
    for value, made in numbers.items():
        graph.add_edge(_SOURCE, made, **{"capacity": prices[value]} if value in prices else {})
        graph.add_edge(made, made + 1, **{} if value in free else {"capacity": _to_save(value)})
        operands = value.owner.operands if value in prices else ()
        graph.add_edges_from((numbers[x] + 1, made) for x in operands if x in numbers)
        graph.add_edges_from([(made + 1, _SINK)] if value in needed else [])
    _, (_, later) = networkx.minimum_cut(graph, _SOURCE, _SINK)
    return {value for value, made in numbers.items() if made in later}


def _free_values(block: ir.Block) -> set[ir.Value]:
    """The views, and the values that are the same on every trip."""
    steady: set[ir.Value] = set()
    views: set[ir.Value] = set()

    def are_steady(values: Iterable[ir.Value]) -> bool:
        return all(x in steady or structure.defining_block(x) != block for x in values)

    for operation in structure.operations(block):
        kind, operands = DECLARATIONS[operation.name], list(operation.operands)
        is_simple = Pure in kind.traits and not kind.region_fields
        if is_simple and (len(block.arguments) or not operands) and are_steady(operands):
            steady.update(operation.results)
        elif kind in _VIEWS or (kind is SliceOp and are_steady(operands[:1])):
            views.update(operation.results)
    return steady | views


def _is_continuous(operation: ir.Operation) -> bool:
    kind = DECLARATIONS.get(operation.name, Op)
    jumps = issubclass(kind, Stepwise | Division) and kind is not DivideOp
    elements = (getattr(result.type, "element_type", None) for result in operation.results)
    return not jumps and not any(isinstance(x, ir.IntegerType) for x in elements)


def _compared_values(reverse: ir.Block) -> set[ir.Value]:
    """These must be the very values of the forward pass, and a second one may round otherwise."""
    found: set[ir.Value] = set()
    for operation in reversed(list(structure.walk(reverse))):
        if not _is_continuous(operation) or not found.isdisjoint(operation.results):
            found.update(operation.operands)
    return found


def _price_to_repeat(operation: ir.Operation) -> int | None:
    kind = DECLARATIONS[operation.name]
    if not issubclass(kind, Elementwise | Formula) or not _is_continuous(operation):
        return None
    return max(_size(operation.result), _VECTOR) * (
        _TO_BE_SLOW if issubclass(kind, _SLOW) else _TO_ADD
    )


def _to_save(value: ir.Value) -> int:
    return _size(value) * _TO_SAVE


def _size(value: ir.Value) -> int:
    return math.prod(_TYPICAL_EXTENT if n < 0 else n for n in getattr(value.type, "shape", ()))
