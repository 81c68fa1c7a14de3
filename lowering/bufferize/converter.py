"""Replaces the ops of a function one by one, where one value may become several, or none.

MLIR's dialect conversion does the same, but its Python bindings map a value only to one other.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.core.structured import create

# Given a converter and an op, build before the op, and return what stands for its results.
Rule = Callable[[Any, ir.Operation], Any]
KEEP = object()  # A rule's answer if the op stays.


def functions_of(module: ir.Module) -> list[ir.Operation]:
    return [op for op in structure.operations(module.body) if op.name == "func.func"]


class Converter:
    """An MLIR value takes the place of the old one at once. Anything else is kept in `forms`."""

    rules: ClassVar[Mapping[str, Rule]]

    def __init__(self) -> None:
        self.forms: dict[ir.Value, Any] = {}

    # How a value crosses the edge of a region.

    def is_converted(self, value: ir.Value) -> bool:
        return False

    def carried_types(self, receiver: ir.Value) -> list[ir.Type]:
        """The types of the values that cross in its place."""
        raise NotImplementedError

    def send(
        self, values: Sequence[ir.Value], receivers: Sequence[ir.Value], is_only_sender: bool
    ) -> list[list[ir.Value]]:
        """The values that cross in the place of each."""
        raise NotImplementedError

    def receive(self, receiver: ir.Value, carried: Sequence[ir.Value]) -> Any:
        raise NotImplementedError

    def convert(self, block: ir.Block) -> None:
        """Convert a block whose terminator gives nothing that is converted."""
        self._erase(self._convert_operations(block))

    def _convert_operations(self, block: ir.Block) -> list[ir.Operation]:
        """Return the old ops, which the terminator may still use."""
        replaced = []
        for operation in structure.operations(block):
            if (rule := self.rules.get(operation.name)) is None:
                continue
            with ir.InsertionPoint(operation), operation.location:
                made = rule(self, operation)
            if made is not KEEP:
                replaced.append(operation)
                if made is not None:
                    self._bind(operation.results, made if isinstance(made, list) else [made])
        return replaced

    @staticmethod
    def _erase(operations: Sequence[ir.Operation]) -> None:
        for operation in reversed(operations):
            structure.erase(operation)

    def _bind(self, values: Sequence[ir.Value], made: Sequence[Any]) -> None:
        for value, new in zip(values, made, strict=True):
            if isinstance(new, ir.Value):
                value.replace_all_uses_with(new)
            else:
                self.forms[value] = new

    def convert_if(self, branch: ir.Operation) -> list[Any]:
        results = list(branch.results)
        new = create("scf.if", self.flat_types(results), branch.operands, regions=2)
        for block, region in zip(structure.blocks(branch), new.regions, strict=False):
            block.append_to(region)
            self._convert_region(region.blocks[0], [], results)
        return self.unflatten(results, new.results)

    def convert_while(self, loop: ir.Operation) -> list[Any]:
        (header, body), results = structure.blocks(loop), list(loop.results)
        carries = list(header.arguments)
        inits = self.flat_values(list(loop.operands), carries)
        new = create("scf.while", self.flat_types(results), inits, regions=2)
        for block, region in zip((header, body), new.regions, strict=True):
            block.append_to(region)
        header, body = structure.blocks(new)
        self._convert_region(header, carries, results)
        self._convert_region(body, results, carries)
        for block, count in ((header, len(carries)), (body, len(results))):
            for _ in range(count):
                block.erase_argument(0)
        return self.unflatten(results, new.results)

    def _convert_region(
        self, block: ir.Block, entering: Sequence[ir.Value], receivers: Sequence[ir.Value]
    ) -> None:
        """The block's arguments arrive as `entering` do. The old ones are left for the caller."""
        old = list(block.arguments)
        new = [block.add_argument(type, ir.Location.current) for type in self.flat_types(entering)]
        with ir.InsertionPoint(block.operations[0]):
            self._bind(old, self.unflatten(entering, new))
        replaced = self._convert_operations(block)
        last = structure.terminator(block)
        operands, is_exit = list(last.operands), last.name == "scf.condition"
        condition = [operands.pop(0)] if is_exit else []
        with ir.InsertionPoint(last):
            create(last.name, [], [*condition, *self.flat_values(operands, receivers, is_exit)])
        self._erase([*replaced, last])

    def flat_types(self, receivers: Sequence[ir.Value]) -> list[ir.Type]:
        groups = (self.carried_types(x) if self.is_converted(x) else [x.type] for x in receivers)
        return [type for group in groups for type in group]

    def flat_values(
        self,
        values: Sequence[ir.Value],
        receivers: Sequence[ir.Value],
        is_only_sender: bool = False,
    ) -> list[ir.Value]:
        chosen = [i for i, x in enumerate(receivers) if self.is_converted(x)]
        sent = self.send(
            [values[i] for i in chosen], [receivers[i] for i in chosen], is_only_sender
        )
        groups = dict(zip(chosen, sent, strict=True))
        return [x for i, value in enumerate(values) for x in groups.get(i, [value])]

    def unflatten(self, receivers: Sequence[ir.Value], carried: Sequence[ir.Value]) -> list[Any]:
        remaining = iter(carried)
        return [
            self.receive(x, [next(remaining) for _ in self.carried_types(x)])
            if self.is_converted(x)
            else next(remaining)
            for x in receivers
        ]


CONTROL_FLOW: dict[str, Rule] = {
    "scf.if": Converter.convert_if,
    "scf.while": Converter.convert_while,
}
