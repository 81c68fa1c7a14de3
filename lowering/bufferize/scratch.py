"""Shares a few scratch buffers among the tensors that never leave their block."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Container
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import dispatches
from pyir.lowering.core import structured

# Sizes are known only at run time. Sharing by a guess costs memory at worst.
_TYPICAL_INTEGER = 256
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": lambda a, b: a // (b or 1),
    "arith.divui": lambda a, b: a // (b or 1),
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.select": lambda _, a, b: max(a, b),
    "arith.index_cast": int,
}


def assign_scratch(
    body: ir.Block, keepers: Container[str], is_exempt: Callable[[ir.Value], bool] = lambda _: False
) -> dict[ir.Value, int]:
    """The scratch buffer of each new tensor that is not given to one of the ops in `keepers`."""
    operations = structured.host_operations(body)
    planner = _Planner(operations, keepers)
    planner.kept.update(
        x.result for x in operations if dispatches.allocates(x) and is_exempt(x.result)
    )
    planner.visit(body)
    return planner.numbers


class _Planner:
    def __init__(self, operations: list[ir.Operation], keepers: Container[str]) -> None:
        self.numbers: dict[ir.Value, int] = {}
        self.capacities: list[int] = []
        self.free: list[int] = []
        self.guesses: dict[ir.Value, int] = {}
        self.owners: dict[ir.Value, ir.Value] = {}
        self.kept: set[ir.Value] = set()
        for operation in operations:
            self._guess(operation)
            if (source := dispatches.shared_operand(operation)) is not None:
                self.owners[operation.result] = self._owner(source)
            elif operation.name in keepers:
                self.kept.update(map(self._owner, operation.operands))

    def _owner(self, value: ir.Value) -> ir.Value:
        return self.owners.get(value, value)

    def _guess(self, operation: ir.Operation) -> None:
        if operation.name == "arith.constant" and isinstance(operation.result.type, ir.IndexType):
            self.guesses[operation.result] = operation.attributes["value"].value
        elif operation.name in _ARITHMETIC:
            operands = (self.guesses.get(x, _TYPICAL_INTEGER) for x in operation.operands)
            self.guesses[operation.result] = min(_ARITHMETIC[operation.name](*operands), 2**63)

    def visit(self, block: ir.Block) -> None:
        operations = structure.operations(block)
        last_use: dict[ir.Value, int] = {}
        for i, operation in enumerate(operations):
            for value in [*operation.results, *structure.inputs(operation)]:
                last_use[self._owner(value)] = i
        dying = defaultdict(list)
        for i, operation in enumerate(operations):
            if dispatches.allocates(operation) and operation.result not in self.kept:
                self.numbers[operation.result] = self._take(self._bytes(operation))
                dying[last_use[operation.result]].append(self.numbers[operation.result])
            for inner in structure.blocks(operation):
                self.visit(inner)
            self.free += dying.pop(i, [])

    def _bytes(self, operation: ir.Operation) -> int:
        sizes = dispatches.result_sizes(operation)
        counts = (n if isinstance(n, int) else self.guesses.get(n, _TYPICAL_INTEGER) for n in sizes)
        return math.prod(counts) * dispatches.item_size(operation.result.type)

    def _take(self, size: int) -> int:
        """The smallest free buffer that is large enough, or else the largest, or else a new one."""
        if not self.free:
            self.capacities.append(size)
            return len(self.capacities) - 1
        number = min(
            reversed(self.free),
            key=lambda n: (self.capacities[n] < size, abs(self.capacities[n] - size)),
        )
        self.free.remove(number)
        self.capacities[number] = max(self.capacities[number], size)
        return number
