"""Replaces composite ops by their decompositions."""

from collections.abc import Callable, Container, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.algorithms.axis_branches import branch_on_axis
from pyir.dialects_td.algorithms.complex_arithmetic import meets_complex_numbers, take_apart
from pyir.dialects_td.core import attributes, function, locations, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, as_list
from pyir.dialects_td.core.declaration import DECLARATIONS, STOP_GRADIENT, External, Op
from pyir.dialects_td.core.open_axes import has_open_axis
from pyir.dialects_td.core.registry import builtin
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Array, Tensor, Value, Vector
from pyir.dialects_td.ops.effects.mutation import ShareDataOp
from pyir.dialects_td.primitives.arithmetic import Division
from pyir.dialects_td.primitives.custom_gradients import PyLayerOp, keep_only_forward
from pyir.dialects_td.primitives.kernels import HasKernel, HasStages
from pyir.transforms.cleanup import cleanup
from pyir.transforms.complex_values import split_complex_values
from pyir.transforms.ssa import to_ssa


def decompose(module: ir.Module, kept: Container[type[Op]] = ()) -> None:
    """Rewrite the program in primitives only. This drops `detach` and custom Vjp rules."""
    _decompose(module, kept)


def decompose_to_reals(module: ir.Module, kept: Container[type[Op]] = ()) -> None:
    """Also rewrite complex tensors. Inputs, outputs and parameters become pairs of reals."""
    target = _decompose(module, kept)
    if any(isinstance(x, Tensor | Array) and x.dtype.kind == "c" for x in target.facts.values()):
        split_complex_values(module)
        _expand(module, _TakesApart(lambda op: target.expands(op) or meets_complex_numbers(op)))


def _decompose(module: ir.Module, kept: Container[type[Op]]) -> IRBuilder:
    def expands(op: Op) -> bool:
        return op.defines("decompose") and (type(op) not in kept or meets_complex_numbers(op))

    to_ssa(module)
    for operation in reversed(list(structure.walk(function.body_of(module)))):
        if issubclass(DECLARATIONS.get(operation.name, Op), PyLayerOp):
            keep_only_forward(operation)
    _expand(module, target := _Decomposer(expands, kept))
    return target


def decompose_for_vjp(module: ir.Module, kept: Container[type[Op]] = ()) -> None:
    """Rewrite the program in ops that have a Vjp rule, pass no gradient, or are `kept`."""

    def expands(op: Op) -> bool:
        if not op.defines("decompose") or isinstance(op, ShareDataOp) or type(op) in kept:
            return False
        if isinstance(op, HasKernel) and op.stops_gradient():
            return False
        is_trusted = op.has_complex_vjp or External in op.traits
        return not op.has_own_rule or (not is_trusted and meets_complex_numbers(op))

    to_ssa(module)
    _spell_out_cuts(module)
    _expand(module, _KeepsCuts(expands))


class _Decomposer(IRBuilder):
    """Expands the ops that it is asked to, and all that have an open axis."""

    def __init__(self, expands: Callable[[Op], bool], kept: Container[type[Op]] = ()) -> None:
        super().__init__(lambda op: expands(op) or has_open_axis(op), simplifies=True)
        self._kept = kept

    def emit(self, op: Op) -> Sequence[Value]:
        _guard(op)
        return super().emit(op)

    def expand(self, op: Op) -> Sequence[Value]:
        if has_open_axis(op):
            return branch_on_axis(op)
        if (
            isinstance(op, HasStages)
            and all(stage in self._kept for stage in op.stages)
            and not meets_complex_numbers(op)
        ):
            return as_list(op.in_stages())
        return super().expand(op)


class _TakesApart(_Decomposer):
    def expand(self, op: Op) -> Sequence[Value]:
        return as_list(take_apart(op)) if meets_complex_numbers(op) else super().expand(op)


class _KeepsCuts(_Decomposer):
    def expand(self, op: Op) -> Sequence[Value]:
        """No gradient passes through a forward-only op, whatever it is made of."""
        if op.stops_gradient() and not isinstance(op, ShareDataOp) and op.differentiable_operands():
            operands = (field.name for field in op.operand_fields)
            vars(op).update({name: _detached(getattr(op, name)) for name in operands})
        return super().expand(op)


def _guard(op: Op) -> None:
    if isinstance(op, Division):
        op.check_divisor()


def _detached(operand: Any) -> Any:
    if isinstance(operand, tuple):
        return tuple(map(_detached, operand))
    return operand.detach() if isinstance(operand, Tensor) and operand.is_float else operand


def _expand(module: ir.Module, target: IRBuilder) -> None:
    def rule(op: Op) -> Any:
        _guard(op)
        if target.expands(op):
            return tuple(target.expand(op))
        if op.dialect is not builtin and any(isinstance(x, Vector) for x in op.results):
            return op.rebuild()  # Unpacks the vector here, so that its members are values.
        return op.simplify()

    apply_rules(module, analyse(module, target), {Op: rule})
    cleanup(module)


def _spell_out_cuts(module: ir.Module) -> None:
    """Follow each result that has `stop_gradient` by a `detach`."""
    for operation in structure.walk(function.body_of(module)):
        if STOP_GRADIENT not in operation.attributes:
            continue
        flags = attributes.from_mlir(operation.attributes[STOP_GRADIENT])
        del operation.attributes[STOP_GRADIENT]
        with ir.InsertionPoint.after(operation), locations.origin(operation):
            for flag, result in zip(flags, operation.results, strict=False):
                if flag and isinstance(result.type, ir.RankedTensorType):
                    detach = ShareDataOp.create({"x": result}, {}, [result.type])
                    result.replace_all_uses_except(detach.result, detach)
