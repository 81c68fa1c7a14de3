"""Passes values into and out of `scf` regions through the slots of one list.

They cannot be block arguments: IREE's register allocator lets a 32-bit argument of a branch
overwrite half of a 64-bit one. A slot costs far less than a dispatch.
"""

import itertools
from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import lists
from pyir.lowering.core import scalar, structured


def pass_through_slots(body: ir.Block) -> None:
    operations = structured.host_operations(body)
    # Inner ops go first, since moving a region leaves the handles into it stale.
    regions = [op for op in reversed(operations) if op.name in ("scf.if", "scf.while")]
    if not regions:
        return
    with ir.InsertionPoint.at_block_begin(body):
        frame = _Frame(lists.new())
    for operation in regions:
        with operation.location:
            (frame.convert_if if operation.name == "scf.if" else frame.convert_while)(operation)
    with structure.after_definition(frame.items):
        lists.resize(frame.items, scalar.index(next(frame.counter)))


class _Frame:
    def __init__(self, items: ir.Value) -> None:
        self.items = items
        self.counter = itertools.count()

    def convert_if(self, branch: ir.Operation) -> None:
        if not branch.results:
            return
        slots = [next(self.counter) for _ in branch.results]
        for block in structure.blocks(branch):
            self._send(structure.terminator(block), slots)
        self._finish(branch, slots, list(branch.operands))

    def convert_while(self, loop: ir.Operation) -> None:
        header, body = structure.blocks(loop)
        entries = [next(self.counter) for _ in header.arguments]
        held = dict(zip(header.arguments, entries, strict=True))
        condition = structure.terminator(header)
        truth, *forwarded = condition.operands
        exits = [held[value] if value in held else next(self.counter) for value in forwarded]
        with ir.InsertionPoint(condition):
            for value, slot in zip(forwarded, exits, strict=True):
                if value not in held:
                    lists.store(self.items, scalar.index(slot), value)
        structure.recreate(condition, [truth])
        self._send(structure.terminator(body), entries)
        for block, slots in ((header, entries), (body, exits)):
            with ir.InsertionPoint(block.operations[0]):
                self._receive(list(block.arguments), slots)
            for _ in slots:
                block.erase_argument(0)
        self._store(loop, entries)
        self._finish(loop, exits, [])

    def _store(self, sender: ir.Operation, slots: Sequence[int]) -> None:
        with ir.InsertionPoint(sender):
            for value, slot in zip(sender.operands, slots, strict=True):
                lists.store(self.items, scalar.index(slot), value)

    def _send(self, terminator: ir.Operation, slots: Sequence[int]) -> None:
        self._store(terminator, slots)
        structure.recreate(terminator, [])

    def _receive(self, values: Sequence[ir.Value], slots: Sequence[int]) -> None:
        for value, slot in zip(values, slots, strict=True):
            if structure.is_used(value):
                value.replace_all_uses_with(lists.load(self.items, scalar.index(slot), value.type))

    def _finish(self, operation: ir.Operation, slots: list[int], operands: list[ir.Value]) -> None:
        with ir.InsertionPoint.after(operation):
            self._receive(list(operation.results), slots)
            for result, slot in zip(operation.results, slots, strict=True):
                if isinstance(result.type, ir.RankedTensorType):  # The slot must not keep it alive.
                    lists.put(self.items, scalar.index(slot), lists.null_view())
        structure.recreate(operation, operands, kept=[])
