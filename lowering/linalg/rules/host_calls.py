"""Calls to the routines of the runtime."""

import json

from iree.compiler import ir

from pyir.dialects_td.core import locations
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.primitives.host_calls import HasHostRoutine, HostCallOp
from pyir.lowering.core import elements, structured
from pyir.lowering.core.host_calls import HOST_CALL
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering


@lowering(HostCallOp)
def lower_host_call(op: HostCallOp, b: LinalgBuilder) -> tuple[ir.Value, ...]:
    call = {
        "routine": op.routine,
        "settings": json.loads(op.settings),
        "is_optional": op.is_optional,
        "place": locations.describe(ir.Location.current),
        "tensors": [(x.dtype.name, x.rank, i in op.pairs) for i, x in enumerate(op.tensors)],
        "inputs": op.input_count,
    }
    condition = b.index(op.condition).differs(0).value
    inputs, likes = op.tensors[: op.input_count], op.tensors[op.input_count :]
    sizes = [b.sizes(x.shape) for x in likes]
    pairs = zip(sizes, likes, strict=True)
    types = [structured.tensor_of(shape, elements.element_type(x.dtype)) for shape, x in pairs]
    extents = [n for shape in sizes for n in structured.dynamic(shape)]
    operands = [condition, *(x.ir for x in inputs), *extents]
    described = ir.StringAttr.get(json.dumps(call))
    made = structured.create(HOST_CALL, [*types, condition.type], operands, call=described)
    *results, is_done = made.results
    return *results, structured.from_elements([Scalar(is_done)], [])


@lowering(HasHostRoutine)
def refuse(op: HasHostRoutine, b: LinalgBuilder) -> None:
    raise Unsupported("this op calls LAPACK, so it runs only on the CPU and in pyir's runtime")
