"""Finds where each tensor dies, and shares a few slots among those that never leave their block."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Container
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import aliasing, mem
from pyir.lowering.bufferize.copies import MOVERS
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


def plan_scratch(
    body: ir.Block, keepers: Container[str], is_local: Callable[[ir.Type], bool]
) -> dict[ir.Value, int]:
    """Free each tensor after its last use, unless it is moved or local.

    Return the scratch slot of each new one of those that no op in `keepers` is given.
    """
    planner = _Planner(structured.host_operations(body), keepers, is_local)
    planner.visit(body)
    return planner.numbers


class _Planner:
    def __init__(
        self,
        operations: list[ir.Operation],
        keepers: Container[str],
        is_local: Callable[[ir.Type], bool],
    ) -> None:
        self.is_local = is_local
        self.numbers: dict[ir.Value, int] = {}
        self.capacities: list[int] = []
        self.free: list[int] = []
        self.guesses: dict[ir.Value, int] = {}
        self.owners: dict[ir.Value, ir.Value] = {}
        self.moved: set[ir.Value] = set()
        self.kept: set[ir.Value] = set()
        for operation in operations:
            self._guess(operation)
            if (source := aliasing.shared_operand(operation)) is not None:
                self.owners[operation.result] = self._owner(source)
            if operation.name in MOVERS:
                self.moved.update(map(self._owner, operation.operands))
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
            if not operation.name.startswith("arith."):
                for value in [*operation.results, *structure.inputs(operation)]:
                    last_use[self._owner(value)] = i
        dying = defaultdict(list)
        for i, operation in enumerate(operations):
            is_new = aliasing.allocates(operation)
            for value in operation.results if is_new or operation.regions else ():
                if value in self.moved or not structured.is_tensor(value):
                    continue
                if not self.is_local(value.type):
                    dying[last_use[value]].append(value)
                    if is_new and value not in self.kept and not mem.is_on_host(value.type):
                        self.numbers[value] = self._take(self._bytes(value))
            for inner in structure.blocks(operation):
                self.visit(inner)
            for value in dying.pop(i, ()):
                with ir.InsertionPoint.after(operation), operation.location:
                    mem.create("free", [], value)
                if value in self.numbers:
                    self.free.append(self.numbers[value])

    def _bytes(self, result: ir.Value) -> int:
        type, extents = result.type, aliasing.result_extents(result)
        guesses = [self.guesses.get(n, _TYPICAL_INTEGER) for n in extents]
        return math.prod(guesses + [n for n in type.shape if n >= 0]) * structured.item_size(type)

    def _take(self, size: int) -> int:
        """The smallest free slot that is large enough, or else the largest, or else a new one."""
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
