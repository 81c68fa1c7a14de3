"""Element types after lowering, and conversions between them."""

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, types
from pyir.dialects_td.core.dtypes import DType
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

# Single values of these types live on the host, so that counters and conditions cost no dispatch.
HOST_DTYPES = (dtypes.BOOL, dtypes.INT32, dtypes.INT64)


def element_type(dtype: DType) -> ir.Type:
    """`arith` has no unsigned types."""
    return ir.IntegerType.get_signless(8) if dtype == dtypes.UINT8 else dtypes.to_mlir(dtype)


def signless(type: ir.Type) -> ir.Type:
    if not isinstance(type, ir.RankedTensorType):
        return type
    return ir.RankedTensorType.get(type.shape, element_type(dtypes.from_mlir(type.element_type)))


def is_host_scalar(type: ir.Type) -> bool:
    """Whether a tensor of this type passes through control flow and stacks as a scalar."""
    if not isinstance(type, ir.RankedTensorType) or any(n != 1 for n in types.dims_of(type)):
        return False
    return dtypes.from_mlir(type.element_type) in HOST_DTYPES


def working_dtype(dtype: DType) -> DType:
    """The dtype in which arithmetic on `dtype` is done."""
    if dtype.itemsize >= 4:
        return dtype
    return dtypes.FLOAT32 if dtypes.is_float(dtype) else dtypes.INT32


def convert(x: Scalar, source: DType, target: DType) -> Scalar:
    """As in Paddle, narrow types are left and reached through their working types."""
    if source == target:
        return x
    if target == dtypes.BOOL:
        return convert(x, source, working_dtype(source)).differs(0)
    for middle in (working_dtype(source), working_dtype(target)):
        if middle not in (source, target):
            return convert(convert(x, source, middle), middle, target)
    type, is_wider = element_type(target), target.itemsize > source.itemsize
    if source == dtypes.BOOL:
        return scalar.select(x, scalar.constant(1, type), 0)
    match dtypes.is_float(source), dtypes.is_float(target):
        case True, True:
            return x.convert("extf" if is_wider else "truncf", type)
        case False, False:
            extension = "extui" if source == dtypes.UINT8 else "extsi"
            return x.convert(extension if is_wider else "trunci", type)
        case False, True:
            return x.convert("sitofp", type)
    # LLVM leaves the rest undefined. On every device it gives what x86 does: the smallest integer.
    limit = 2 ** (type.width - 1)
    return scalar.select(scalar.apply("math.absf", x) < limit, x.convert("fptosi", type), -limit)
