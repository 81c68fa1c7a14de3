"""A whole step of training as one program, whose state stays on the device."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.dialects_td.core import dtypes, function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, inside
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import provably
from pyir.dialects_td.core.promotion import as_tensor
from pyir.dialects_td.core.registry import builtin, pd
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.nn.normalisation import BatchNormOp
from pyir.dialects_td.primitives.builtin import FROZEN, ParameterOp, SetParameterOp
from pyir.errors import ArgumentError
from pyir.lowering.weights.analysis import written_parameters
from pyir.program import Program
from pyir.program.interface import parameter_specs
from pyir.training import gradients
from pyir.training.optimizers import Optimizer
from pyir.transforms.autodiff import differentiate
from pyir.transforms.cleanup import cleanup

_RATE, _STEP = "learning_rate", "optimizer.step"


def training_step(
    program: Program, optimizer: Optimizer, wrt: Sequence[str] | str | None = None
) -> Program:
    """The program that also updates the parameters named in `wrt`, to lower its first output.

    `wrt` defaults to those that Paddle would train. The optimizer's state joins the parameters,
    and `Executable.state` gives the present values of both.
    """
    if not isinstance(optimizer, Optimizer):
        raise ArgumentError(
            f"the optimizer must be pyir's SGD, Momentum or AdamW, not {optimizer!r}"
        )
    step = program.copy()
    with in_mlir():
        module = step.module
        named = None if wrt is None else list(dict.fromkeys([wrt] if isinstance(wrt, str) else wrt))
        names = _trainable(module) if named is None else _checked(module, named)
        outputs = function.output_names(module)
        _cut_all_but_the_loss(module)
        differentiate(module, names, seeded=())

        body, inputs = function.body_of(module), function.input_names(module)
        last, target = structure.terminator(body), analyse(module, IRBuilder())
        results = list(last.operands)
        with target, inside(body):
            found = _used(names, [target.facts[x] for x in results[len(outputs) :]], named is None)
            update = _Update(optimizer, step.parameters)
            if optimizer.learning_rate is None:
                inputs.append(_RATE)
                update.take_rate_as_input(body, target)
            update.apply(found)
        # Writes come last, so that a step that fails a check changes nothing.
        for operation in structure.operations(body):
            if operation.name == SetParameterOp.op_name:
                operation.move_before(last)
        structure.recreate(last, results[: len(outputs)])
        function.set_names(module, inputs, outputs)
        cleanup(module)
    return step


def _trainable(module: ir.Module) -> list[str]:
    """Programs that were translated from Paddle 2 do not mark the statistics of batch norms."""
    operations = list(structure.walk(function.body_of(module)))
    norms = [op.opview for op in operations if op.name == BatchNormOp.op_name]
    statistics = {x for norm in norms for x in (norm.mean, norm.variance)}
    fixed = set(written_parameters(module)) | {
        op.opview.parameter_name
        for op in operations
        if op.name == ParameterOp.op_name and (FROZEN in op.attributes or op.result in statistics)
    }
    floats = (spec.name for spec in parameter_specs(module) if dtypes.is_float(spec.dtype))
    return [name for name in floats if name not in fixed]


def _checked(module: ir.Module, names: list[str]) -> list[str]:
    if unknown := set(names) - {spec.name for spec in parameter_specs(module)}:
        raise IRError(f"cannot train {min(unknown)!r}, which is not a parameter")
    if written := set(names).intersection(written_parameters(module)):
        raise IRError(f"cannot train {min(written)!r}, which the program itself updates")
    return names


def _cut_all_but_the_loss(module: ir.Module) -> None:
    body, target = function.body_of(module), analyse(module, IRBuilder())
    last = structure.terminator(body)
    outputs: list[Any] = [target.facts[value] for value in last.operands]
    is_real = bool(outputs) and outputs[0].is_float and not outputs[0].is_complex
    if not is_real or not provably(outputs[0].size == 1):
        found = outputs[0].type if outputs else "missing"
        raise IRError(f"the first output must be the loss, one float, but it is {found}")
    with target, inside(body):
        for i, output in enumerate(outputs):
            if i and output.is_float:
                last.operands[i] = output.detach().ir


def _used(names: Sequence[str], values: Sequence[Any], may_skip: bool) -> dict[str, Tensor]:
    """As in Paddle, a parameter that the loss does not use stays as it is, and does not decay."""
    found = {name: x for name, x in zip(names, values, strict=True) if not gradients.is_zero(x)}
    if not may_skip and (unused := set(names) - found.keys()):
        raise IRError(f"cannot train {min(unused)!r}, since no gradient reaches it from the loss")
    if not found:
        raise IRError("the loss depends on no trainable parameter; name some with wrt=")
    return found


class _Update:
    """Emits the optimizer's work, and adds its state to `parameters`, unless a checkpoint did."""

    def __init__(self, optimizer: Optimizer, parameters: dict[str, Any]) -> None:
        self.optimizer = optimizer
        self.parameters = parameters
        self.steps_taken = self._state(_STEP, dtypes.INT64, ())
        self.rate: Any = optimizer.learning_rate
        if callable(self.rate):
            self.rate = as_tensor(self.rate(self.steps_taken))

    def take_rate_as_input(self, body: ir.Block, target: IRBuilder) -> None:
        self.rate = Tensor(dtypes.FLOAT64, ())
        target.bind([body.add_argument(self.rate.type, ir.Location.current)], [self.rate])

    def apply(self, found: Mapping[str, Tensor]) -> None:
        parts = {name: self._part(name, gradient) for name, gradient in found.items()}
        if (limit := self.optimizer.clip_norm) is not None:
            squares = (part.squared_norm().astype(dtypes.FLOAT64) for part in parts.values())
            factor = limit / pd.sqrt(reduce(operator.add, squares)).maximum(limit)
            for part in parts.values():
                part.values = part.values * factor.astype(part.values.dtype)
        for name, part in parts.items():
            self._update(name, builtin.parameter(name, like=[found[name]]), part)
        builtin.set_parameter(self.steps_taken + 1, _STEP)

    def _part(self, name: str, gradient: Tensor) -> gradients.Dense:
        if (sparse := gradients.selected_rows(gradient)) is None:
            return gradients.Dense(gradient)
        owners = f"{name}.owners"
        rows = gradients.Rows(*sparse, self._state(owners, dtypes.INT64, gradient.static_shape[:1]))
        builtin.set_parameter(rows.owners, owners)
        return rows

    def _update(self, name: str, weight: Tensor, part: gradients.Dense) -> None:
        optimizer, dtype = self.optimizer, part.values.dtype
        slots = [f"{name}.{slot}" for slot in optimizer.slots]
        state = [weight, *(self._state(slot, dtype, weight.static_shape) for slot in slots)]
        *present, gradient = *(part.read(x).astype(dtype) for x in state), part.values
        if weight.is_complex:  # The two parts are two weights.
            present, gradient = list(map(pd.as_real, present)), pd.as_real(gradient)
        following = optimizer.update(
            present,
            gradient,
            scalar(self.rate, gradient.dtype),
            optimizer.weight_decay * bool(optimizer.decays(name)),
            scalar(self.steps_taken + 1, gradient.dtype),
        )
        if weight.is_complex:
            following = list(map(pd.as_complex, following))
        for key, old, new in zip([name, *slots], state, following, strict=True):
            builtin.set_parameter(part.write(old, new.astype(old.dtype)), key)

    def _state(self, name: str, dtype: DType, shape: tuple[int, ...]) -> Tensor:
        self.parameters.setdefault(name, np.zeros(shape, dtype))
        return builtin.parameter(name, like=[Tensor(dtype, shape)])
