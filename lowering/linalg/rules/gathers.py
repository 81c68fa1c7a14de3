"""Gathers and scatters."""

from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.gathers import GatherOp, ScatterMaxOp, ScatterOp
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering
from pyir.lowering.linalg.rules.movement import reshaped


def _clamped(indices: Sequence[Scalar], lasts: Sequence[Scalar]) -> list[Scalar]:
    pairs = zip(indices, lasts, strict=True)
    return [scalar.maximum(scalar.minimum(to_index(index), last), 0) for index, last in pairs]


def _lasts(shape: Shape, b: LinalgBuilder) -> list[Scalar]:
    return [b.index(extent - 1) for extent in shape]


@lowering(GatherOp)
def lower_gather(op: GatherOp, b: LinalgBuilder) -> ir.Value:
    first, count = op.axis, len(op.indices)
    end = op.out.rank - (op.x.rank - first - count)
    lasts = _lasts(op.x.shape[first : first + count], b)

    def body(*indices: Scalar) -> Scalar:
        before = map(structured.loop_index, range(first))
        after = map(structured.loop_index, range(end, op.out.rank))
        return structured.extract(op.x.ir, [*before, *_clamped(indices, lasts), *after])

    return b.elementwise(op.out, op.indices, body, op.out.shape[first:end], first)


@lowering(ScatterOp, ScatterMaxOp)
def lower_scatter(op: ScatterOp | ScatterMaxOp, b: LinalgBuilder) -> ir.Value:
    """As rows of a matrix, which is the one form that every back end tiles."""
    indexed, rest = op.x.shape[: len(op.indices)], op.x.shape[len(op.indices) :]
    batch = op.updates.shape[: op.updates.rank - len(rest)]
    for index in op.indices:  # IREE wants a count that is static in one operand to be so in both.
        pairs = zip(batch, (1,) * (len(batch) - index.rank) + index.shape, strict=True)
        batch = tuple(m if isinstance(m, int) and m != 1 else n for n, m in pairs)
    rows, width, count = map(extents.product, (indexed, rest, batch))
    lasts = _lasts(indexed, b)

    def row(*indices: Scalar) -> Scalar:
        position = scalar.index(0)
        for index, last in zip(_clamped(indices, lasts), lasts, strict=True):
            position = position * (last + 1) + index
        return position.convert("index_cast", dtypes.to_mlir(dtypes.INT64))

    targets = b.elementwise(Tensor(dtypes.INT64, batch), op.indices, row)
    inputs = [reshaped(op.updates.ir, op.updates.shape, (count, width), b)]
    inputs.append(reshaped(targets, batch, (count,), b))
    matrix = reshaped(op.x.ir, op.x.shape, (rows, width), b)
    scatter = structured.create(
        "iree_linalg_ext.scatter",
        [matrix.type],
        [*inputs, matrix],
        regions=1,
        dimension_map=ir.DenseI64ArrayAttr.get([0]),
        unique_indices=ir.BoolAttr.get(False),
    )
    block = scatter.regions[0].blocks.append(*[matrix.type.element_type] * 2)
    with ir.InsertionPoint(block):
        new, old = map(Scalar, block.arguments)
        if isinstance(op, ScatterMaxOp):
            new = scalar.maximum(new, old)
        elif op.accumulate:
            new += old
        structured.create("iree_linalg_ext.yield", [], [new.value])
    return reshaped(scatter.result, (rows, width), op.x.shape, b)
