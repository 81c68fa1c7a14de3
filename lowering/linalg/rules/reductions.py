"""Reductions, matrix products, convolutions and windows."""

import operator
from collections.abc import Callable

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.primitives.convolution import Convolution, DepthwiseConvOp, NarrowGroupsConvOp
from pyir.dialects_td.primitives.products import DotOp
from pyir.dialects_td.primitives.reductions import ReduceOp, identity_of
from pyir.dialects_td.primitives.windows import FoldOp, UnfoldOp
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering
from pyir.lowering.linalg.rules.movement import reshaped

_SHORT_REDUCTION = 1024


def _combiner(kind: str, dtype: DType) -> Callable[[Scalar, Scalar], Scalar]:
    if dtype == dtypes.BOOL:
        return operator.or_ if kind in ("sum", "max") else operator.and_
    if kind in ("sum", "prod"):
        return operator.add if kind == "sum" else operator.mul
    if dtype == dtypes.UINT8:
        return lambda a, b: scalar.apply(f"arith.{kind}ui", a, b)
    return scalar.maximum if kind == "max" else scalar.minimum


@lowering(ReduceOp)
def lower_reduce(op: ReduceOp, b: LinalgBuilder) -> ir.Value:
    """A long reduction goes in stages, which keeps cores busy and rounding errors small."""
    identity, combine = identity_of(op.kind, op.x.dtype), _combiner(op.kind, op.x.dtype)
    value, shape, axes = op.x.ir, op.x.shape, list(op.axes)
    while axes:
        count = extents.product(shape[axis] for axis in axes)
        stage = axes if isinstance(count, int) and count <= _SHORT_REDUCTION else axes[-1:]
        loops, axes = len(shape), axes[: -len(stage)]
        kept = [axis for axis in range(loops) if axis not in stage]
        shape = tuple(shape[axis] for axis in kept)
        init = b.filled(op.out, identity, shape)
        value = structured.generic([(value, range(loops))], init, combine, loops, kept)
    return reshaped(value, shape, op.out.shape, b)


@lowering(DotOp)
def lower_dot(op: DotOp, b: LinalgBuilder) -> ir.Value:
    operands, init = [op.x.ir, op.y.ir], b.filled(op.out, 0)
    name = {(2, 2): "matmul", (3, 3): "batch_matmul"}.get((op.x.rank, op.y.rank), "contract")
    *batch, row, column, inner = range(op.x.rank + 1)
    accesses = [[*batch, row, inner], [*batch, inner, column][-op.y.rank :], [*batch, row, column]]
    maps = structured.indexing_maps(inner + 1, accesses)
    return structured.named(name, operands, init, indexing_maps=maps)


@lowering(Convolution)
def lower_convolution(op: Convolution, b: LinalgBuilder) -> ir.Value:
    name = "depthwise_conv_2d_nhwc_hwc" if isinstance(op, DepthwiseConvOp) else "conv_2d_nhwc_hwcf"
    steps = {
        key: ir.DenseElementsAttr.get(np.array(getattr(op, key), np.int64))
        for key in ("strides", "dilations")
    }
    return structured.named(name, [op.x.ir, op.filter.ir], b.filled(op.out, 0), **steps)


@lowering(NarrowGroupsConvOp)
def lower_narrow_groups(op: NarrowGroupsConvOp, b: LinalgBuilder) -> ir.Value:
    """Linalg names no such op, so a generic names the kernel that implements it."""
    channel, member, width = ir.AffineDimExpr.get(3), ir.AffineDimExpr.get(6), op.filter.shape[2]
    down, across = ({1 + i: op.strides[i], 4 + i: op.dilations[i]} for i in range(2))
    source = ir.AffineExpr.get_floor_div(channel, width) * width + member
    image: structured.Access = [0, down, across, source]
    inputs = [(op.x.ir, image), (op.filter.ir, [4, 5, 6, 3])]
    init, name = b.filled(op.out, 0), ir.StringAttr.get(structured.NARROW_GROUPS)
    return structured.generic(inputs, init, scalar.multiply_add, 7, range(4), library_call=name)


@lowering(UnfoldOp)
def lower_unfold(op: UnfoldOp, b: LinalgBuilder) -> ir.Value:
    down, across = ({1 + i: op.strides[i], 3 + i: op.dilations[i]} for i in range(2))
    return structured.generic([(op.x.ir, [0, down, across, 5])], b.empty(op.out), lambda x: x)


@lowering(FoldOp)
def lower_fold(op: FoldOp, b: LinalgBuilder) -> ir.Value:
    """Each pixel sums, over the places in a window, the one window that has it there, if any."""
    counts = [b.index(count) for count in op.x.shape[1:3]]

    def body(_: Scalar, total: Scalar) -> Scalar:
        image, *pixel, channel, row, column = map(structured.loop_index, range(6))
        windows, hits = [], []
        for i, place in enumerate([row, column]):
            corner = pixel[i] - place * op.dilations[i]
            windows.append(
                scalar.minimum(scalar.maximum(corner, 0) // op.strides[i], counts[i] - 1)
            )
            hits.append(corner.equals(windows[i] * op.strides[i]))
        element = structured.extract(op.x.ir, [image, *windows, row, column, channel])
        return scalar.select(hits[0] & hits[1], element, 0) + total

    window = b.filled(op.x, 0, op.x.shape[3:5])  # Only its shape is used, to give two loops theirs.
    return structured.generic([(window, [4, 5])], b.filled(op.out, 0), body, 6, range(4))
