"""The builder behind `trace`. It keeps the user's ops whole, and notes where each was written."""

import inspect
import itertools
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

import pyir
from pyir import dialects_td
from pyir.dialects_td.core import structure, values
from pyir.dialects_td.core.builder import IRBuilder, ir_of
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import builtin
from pyir.dialects_td.core.scopes import Scope, current_scope
from pyir.dialects_td.core.values import Tensor, Value
from pyir.dialects_td.primitives.builtin import FROZEN, ParameterOp

_OWN_FOLDERS = tuple(f"{package.__path__[0]}/" for package in (dialects_td, pyir))


@lru_cache
def _file_name(path: str) -> str:
    return Path(path).name


def caller() -> ir.Location:
    """The line of the user's code that is running."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    if frame is None:
        return ir.Location.unknown()
    return ir.Location.file(_file_name(frame.f_code.co_filename), frame.f_lineno, 1)


class _Capture(NamedTuple):
    array: NDArray[Any]  # While it lives, its id is unique.
    snapshot: NDArray[Any]
    tensor: Tensor
    first_use: Scope


class Tracer(IRBuilder):
    traces = True

    def __init__(self, body: ir.Block) -> None:
        super().__init__()
        self.body = body
        self.scopes[body] = current_scope()
        self.parameters: dict[str, NDArray[Any]] = {}
        self._captured: dict[int, _Capture] = {}

    def emit(self, op: Op) -> Sequence[Value]:
        with caller() as place:
            try:
                self._check_writes(op)
                results = super().emit(op)
            except IRError as error:
                error.place = f"{op.op_name} ({place.filename}:{place.start_line})"
                raise
        operands = op.differentiable_operands()
        is_stopped = op.stops_gradient() or all(operand.stop_gradient for operand in operands)
        if op.operand_fields or op.stops_gradient():
            for result in results:
                result.is_stopped = is_stopped
        return results

    def discard(self, operation: ir.Operation) -> None:
        """Also drop the parameters that were made for it."""
        scope = self.scopes[structure.blocks(operation)[0]]
        super().discard(operation)
        for key, (_, _, tensor, first_use) in list(self._captured.items()):
            source = tensor.ir.owner
            is_spare = scope.encloses(first_use) and not structure.is_used(tensor.ir)
            if is_spare and source.operation.name == ParameterOp.op_name:
                del self._captured[key], self.parameters[source.parameter_name]
                del self.facts[tensor.ir]
                tensor.ir = None
                structure.erase(source.operation)

    @staticmethod
    def _check_writes(op: Op) -> None:
        """What is known about a tensor from outside a region must hold on every trip."""
        for name in op.in_place_map.values():
            target = getattr(op, name)
            target = target[0] if isinstance(target, tuple) else target
            here = ir.InsertionPoint.current.block
            if isinstance(target, Tensor) and structure.defining_block(ir_of(target)) != here:
                raise IRError("cannot change a tensor from outside its region; return the new one")

    def constant(self, array: NDArray[Any]) -> Tensor:
        """A large array becomes a parameter, so that its values stay out of the compiled code."""
        if values.is_small(array.shape):
            return super().constant(array)
        known, holds_floats = self._captured.get(id(array)), array.dtype.kind in "fc"
        if known and np.array_equal(array, known.snapshot, equal_nan=holds_floats):
            return known.tensor
        names = (f"constant_{n}" for n in itertools.count(len(self.parameters)))
        name = next(name for name in names if name not in self.parameters)
        self.parameters[name] = snapshot = array.copy()
        with ir.InsertionPoint.at_block_begin(self.body), self.scopes[self.body]:
            tensor = builtin.parameter(name, like=[Tensor(array.dtype, array.shape)])
        tensor.ir.owner.attributes[FROZEN] = ir.UnitAttr.get()
        self._captured[id(array)] = _Capture(array, snapshot, tensor, current_scope())
        return tensor
