"""Primitives that are left to the machine's own kernels."""

import json

from iree.compiler import ir

from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.kernels import HasKernel
from pyir.lowering.core import elements, structured
from pyir.lowering.core.kernel_calls import KERNEL_CALL, OPERANDS, PRIMITIVE
from pyir.lowering.linalg.builder import LinalgBuilder, lowering


@lowering(HasKernel)
def lower_kernel_call(op: HasKernel, b: LinalgBuilder) -> tuple[ir.Value, ...]:
    operands, described = [], []
    for field in op.operand_fields:
        given = getattr(op, field.name)
        for x in given if isinstance(given, tuple) else () if given is None else (given,):
            operands.append(x.ir if isinstance(x, Tensor) else b.index(x).value)
            described.append((field.name, x.dtype.name if isinstance(x, Tensor) else None))
    types = []
    for result in op.results:
        assert isinstance(result, Tensor)
        sizes = b.sizes(result.shape)
        types.append(structured.tensor_of(sizes, elements.element_type(result.dtype)))
        operands += structured.dynamic(sizes)
    settings = {
        field.name: field.kind.to_mlir(value)
        for field in op.attribute_fields
        if (value := getattr(op, field.name)) is not None
    }
    settings[PRIMITIVE] = ir.StringAttr.get(op.op_name)
    settings[OPERANDS] = ir.StringAttr.get(json.dumps(described))
    return tuple(structured.create(KERNEL_CALL, types, operands, **settings).results)
