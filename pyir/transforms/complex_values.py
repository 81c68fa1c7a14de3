"""Makes real the complex values that are only handed on, and not computed with.

Control flow and stacks take the two parts as two tensors, so that each can be updated in place.
Arguments, results, parameters and the items of arrays become *pairs*: one tensor with a last axis
of extent 2, which is how NumPy lays them out.
"""

from collections.abc import Callable, Sequence
from functools import partial

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, function, locations, structure, types, values
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Abstract
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import reshape
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.builtin import CombineOp
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp, YieldOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp

_TAKE_PARTS = {op.op_name for op in (IfOp, WhileOp, YieldOp, TuplePushOp, TuplePopOp)}


def split_complex_values(module: ir.Module) -> None:
    """Afterwards, every complex tensor is made and used by ops that compute."""
    body = function.body_of(module)
    for value in structure.values(body):
        if not isinstance(value.type, ir.RankedTensorType):
            kind, held = types.take_apart(value.type)
            if kind == "array" and _is_complex(held[0]):
                value.set_type(types.array_type(_pairs_type(held[0])))
    for operation in reversed(list(structure.walk(body))):
        with locations.origin(operation):
            if operation.name in _TAKE_PARTS:
                _use_parts(operation)
            elif _takes_pairs(operation):
                _use_pairs(operation)
    _give_pairs(body.arguments)


def _is_complex(type: ir.Type) -> bool:
    return isinstance(type, ir.RankedTensorType) and isinstance(type.element_type, ir.ComplexType)


def _part_type(type: ir.Type, *more: int) -> ir.Type:
    dtype = dtypes.part_of(dtypes.from_mlir(type.element_type))
    return types.tensor_type(dtype, (*types.dims_of(type), *more))


def _pairs_type(type: ir.Type) -> ir.Type:
    return _part_type(type, 2)


def _built(build: Callable[..., Tensor], *operands: ir.Value) -> ir.Value:
    facts = [values.of_type(operand.type) for operand in operands]
    with IRBuilder() as target:
        target.bind(operands, facts)
        return build(*facts).ir


def _takes_pairs(operation: ir.Operation) -> bool:
    if operation.name == "func.return":
        return True
    declaration = DECLARATIONS[operation.name]
    return Abstract in declaration.traits and declaration is not CombineOp


def _use_pairs(operation: ir.Operation) -> None:
    with ir.InsertionPoint(operation):
        for i, operand in enumerate(operation.operands):
            if _is_complex(operand.type):
                operation.operands[i] = _built(pd.as_real, operand)
    _give_pairs(operation.results)


def _give_pairs(defined: Sequence[ir.Value]) -> None:
    for value in defined:
        if _is_complex(value.type):
            structure.retype(value, _pairs_type(value.type), partial(_built, pd.as_complex))


def _give_parts(whole: ir.Value, imag: ir.Value) -> None:
    """`whole` becomes the real part. The reshape says that the open extents are the same."""

    def join(real: Tensor, imag: Tensor) -> Tensor:
        return pd.complex(real, reshape(imag, real.shape))

    structure.retype(whole, imag.type, lambda real: _built(join, real, imag))


def _use_parts(operation: ir.Operation) -> None:
    """A real part takes the place of its tensor, and the imaginary parts come last."""
    operands = list(operation.operands)
    with ir.InsertionPoint(operation):
        for i, operand in enumerate(operation.operands):
            if _is_complex(operand.type):
                operands[i] = _built(pd.real, operand)
                operands.append(_built(pd.imag, operand))
    for block in structure.blocks(operation):
        for real in [x for x in block.arguments if _is_complex(x.type)]:
            _give_parts(real, block.add_argument(_part_type(real.type), ir.Location.current))
    added = [_part_type(x.type) for x in operation.results if _is_complex(x.type)]
    results = list(structure.recreate(operation, operands, added=added).results)
    reals = [x for x in results if _is_complex(x.type)]
    for real, imag in zip(reals, results[len(results) - len(added) :], strict=True):
        _give_parts(real, imag)
