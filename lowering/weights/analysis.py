"""Finds what depends on the weights alone, and what of that is worth computing ahead of a call."""

import math
from collections.abc import Iterable, Iterator

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.declaration import DECLARATIONS, Pure
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.lowering.core.structured import is_tensor, item_size

# On a dispatch that the scheduler has chosen for `@prepare`, whatever the size of its result.
PREPARED = "pyir.prepared"

_TENSOR_OPS = ("linalg.", "iree_linalg_ext.", "tensor.", "flow.")
# A result may take this many times the bytes of the weights that it replaces, or else a few.
_MOST_GROWTH, _FEW_BYTES = 2, 1 << 14


def _operations(block: ir.Block) -> Iterator[ir.Operation]:
    """At any depth of control flow, before and after lowering."""
    for operation in structure.operations(block):
        yield operation
        if not operation.name.startswith(_TENSOR_OPS):
            for inner in structure.blocks(operation):
                yield from _operations(inner)


def parameter_reads(module: ir.Module) -> dict[ir.Value, str]:
    """The name of the parameter behind each value that is read from one."""
    reads = (op for op in _operations(function.body_of(module)) if op.name == ParameterOp.op_name)
    return {op.result: op.opview.parameter_name for op in reads}


def written_parameters(module: ir.Module) -> list[str]:
    operations = _operations(function.body_of(module))
    setters = (op for op in operations if op.name == SetParameterOp.op_name)
    return sorted({op.opview.parameter_name for op in setters})


def _is_pure(name: str) -> bool:
    if (declaration := DECLARATIONS.get(name)) is not None:
        return Pure in declaration.traits and not declaration.region_fields
    return name == "arith.constant" or name.startswith(_TENSOR_OPS)


def _is_static(value: ir.Value) -> bool:
    return is_tensor(value) and value.type.has_static_shape


def _size(value: ir.Value) -> int:
    return math.prod(value.type.shape)


class WeightAnalysis:
    """`origins` has the weights from which a value follows, if it does. A constant has none."""

    def __init__(self, body: ir.Block, weights: Iterable[ir.Value]) -> None:
        self._weights = list(weights)
        self.origins = {weight: frozenset([weight]) for weight in self._weights}
        # What each computed value reads that is not constant, in program order.
        self._sources: dict[ir.Value, list[ir.Value]] = {}
        for operation in _operations(body):
            name = operation.name
            if name == ParameterOp.op_name or not _is_pure(name):
                continue
            if not all(x in self.origins for x in operation.operands):
                continue  # This spares most ops the search for what their regions capture.
            inputs = structure.inputs(operation)
            if all(x in self.origins for x in inputs):
                sources = [x for x in inputs if self.origins[x]]
                found = frozenset[ir.Value]().union(*(self.origins[x] for x in sources))
                for result in operation.results:
                    self.origins[result] = found
                    if sources:
                        self._sources[result] = sources

    @classmethod
    def of_program(cls, module: ir.Module) -> "WeightAnalysis":
        """The weights are the parameters that the program does not write."""
        written = set(written_parameters(module))
        weights = (x for x, name in parameter_reads(module).items() if name not in written)
        return cls(function.body_of(module), weights)

    def prepared(self) -> list[ir.Value]:
        """The weights, and the values to compute when they are set, in program order.

        A broadcast is cheaper to redo. So is a much wider copy, unless only narrow results need it.
        """
        widths = {weight: item_size(weight.type) for weight in self._weights}
        too_large = set()
        for value, sources in self._sources.items():
            if not _is_static(value) or not all(x in widths for x in sources):
                continue
            if PREPARED in value.owner.attributes:
                widths[value] = item_size(value.type)
            elif _size(value) <= sum(map(_size, sources)):
                _, widths[value] = max((_size(x), widths[x]) for x in sources)
                allowed = max(_size(value) * widths[value] * _MOST_GROWTH, _FEW_BYTES)
                if _size(value) * item_size(value.type) > allowed:
                    too_large.add(value)
        for value in reversed(list(widths)):
            if value in too_large and not _has_users_only_in(value, widths):
                del widths[value]
        for value in list(widths):
            if not all(x in widths for x in self._sources.get(value, ())):
                del widths[value]
        return list(widths)


def _has_users_only_in(value: ir.Value, values: dict[ir.Value, int]) -> bool:
    return all(len(user.results) == 1 and user.result in values for user in structure.users(value))
