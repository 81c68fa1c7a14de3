"""Rewrites a program in ops that Paddle has, with the copies that its executor needs."""

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.algorithms.complex_arithmetic import meets_complex_numbers
from pyir.dialects_td.core import dtypes, function, locations, structure, values
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, as_list
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import builtin, pd
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Array, Tensor, Value
from pyir.dialects_td.ops.containers.arrays import ArrayPopOp, ArrayWriteOp, AssignArrayOp
from pyir.dialects_td.ops.effects.mutation import AssignOp, ShareDataOp
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.dialects_td.primitives.control_flow import WhileOp, YieldOp
from pyir.dialects_td.primitives.creation import convert
from pyir.formats.paddle.equivalents import EQUIVALENTS
from pyir.formats.paddle.signatures import signatures
from pyir.transforms.dead_code import remove_dead_code
from pyir.transforms.ssa import to_ssa

# Paddle has only the in-place form of these.
IN_PLACE = {ArrayWriteOp: "pd.array_write_", ArrayPopOp: "pd.array_pop"}


def legalise(module: ir.Module) -> None:
    """Ops with no equivalent remain, for the writer to refuse."""
    to_ssa(module)
    remove_dead_code(module)
    target = _PaddleBuilder()
    apply_rules(module, analyse(module, target), {Op: target.translate})
    remove_dead_code(module)
    analyse(module, IRBuilder())
    _copy_shared_values(function.body_of(module))


class _PaddleBuilder(IRBuilder):
    def emit(self, op: Op) -> Sequence[Value]:
        results = self.translate(op)
        return super().emit(op) if results is None else as_list(results)

    def translate(self, op: Op) -> Any:
        if type(op) in EQUIVALENTS:
            return EQUIVALENTS[type(op)](op)
        if not op.defines("decompose") or op.dialect is builtin or type(op) in IN_PLACE:
            return None
        is_held = op.op_name in signatures() and not _would_round(op) and not _lacks_kernel(op)
        return None if is_held else op.decompose()

    def integers(self, numbers: Sequence[Extent]) -> Tensor:
        static = [number for number in numbers if isinstance(number, int)]
        if len(static) == len(numbers):
            return pd.full_int_array(static)
        return super().integers(numbers)


def _lacks_kernel(op: Op) -> bool:
    return not signatures()[op.op_name].takes_complex and meets_complex_numbers(op)


def _would_round(op: Op) -> bool:
    """Whether Paddle would hold a setting of a float64 op as a float32 of another value."""
    kinds = signatures()[op.op_name].attributes
    numbers = [getattr(op, f.name) for f in op.attribute_fields if kinds.get(f.name) == "f32"]
    is_wide = any(getattr(x, "dtype", "") == "float64" for x in op.differentiable_operands())
    return is_wide and any(convert(x, dtypes.FLOAT32).item() != x for x in numbers)


def _copy_shared_values(body: ir.Block) -> None:
    """Paddle's values are variables, which loops, array ops and its own passes overwrite."""
    order = {op: i for i, op in enumerate(structure.walk(body))}
    uses = ((op, i) for op in order for i in range(len(op.operands)))
    for op, i in [use for use in uses if _needs_copy(*use, order)]:
        value = op.operands[i]
        copy = AssignArrayOp if _is_array(value) else AssignOp
        with ir.InsertionPoint(op), locations.origin(op):
            op.operands[i] = copy.create({"x": value}, {}, [value.type]).result


def _is_array(value: ir.Value) -> bool:
    return isinstance(values.of_type(value.type), Array)


def _needs_copy(user: ir.Operation, position: int, order: dict[ir.Operation, int]) -> bool:
    value = user.operands[position]
    match user.name:
        case ArrayWriteOp.op_name | ArrayPopOp.op_name if position == 0:
            return not _is_last_use(user, value, order)
        case WhileOp.op_name | ShareDataOp.op_name | YieldOp.op_name:
            source = structure.producer(value)
            is_borrowed = source is None or source.name == ParameterOp.op_name
            return (is_borrowed and not _is_array(value)) or not _is_last_use(user, value, order)
    return False


def _is_last_use(user: ir.Operation, value: ir.Value, order: dict[ir.Operation, int]) -> bool:
    others = structure.users(value)
    others.remove(user)
    return user.block == structure.defining_block(value) and all(
        order[other] < order[user] for other in others
    )
