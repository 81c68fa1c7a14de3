"""Constants, ranges and host integers."""

from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.extents import provably
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.creation import AssignValueOp, FullOp, IotaOp
from pyir.dialects_td.primitives.shapes import CheckOp, IntegerOp
from pyir.lowering.core import elements, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering


@lowering(FullOp)
def lower_full(op: FullOp, b: LinalgBuilder) -> ir.Value:
    if provably(op.out.size == 1):
        return structured.dense_constant(op.number, elements.signless(op.out.type))
    return b.filled(op.out, op.number.item())


@lowering(AssignValueOp)
def lower_assign_value(op: AssignValueOp, b: LinalgBuilder) -> ir.Value:
    if provably(op.out.size == 0):
        return b.empty(op.out)
    return structured.dense_constant(op.elements, elements.signless(op.out.type))


@lowering(IotaOp)
def lower_iota(op: IotaOp, b: LinalgBuilder) -> ir.Value:
    start, step = b.index(op.start), b.index(op.step)

    def body() -> Scalar:
        position = start + structured.loop_index(0) * step
        return position.convert("index_cast", dtypes.to_mlir(dtypes.INT64))

    return b.elementwise(op.out, [], body)


def from_contents(out: Tensor, b: LinalgBuilder) -> ir.Value:
    """Compute a small integer tensor on the host, from what is known about its elements."""
    assert out.contents is not None
    if provably(out.size == 0):
        return b.empty(out)
    wide = (
        b.index(n).convert("index_cast", dtypes.to_mlir(dtypes.INT64)) for n in out.contents.flat
    )
    narrow = [elements.convert(x, dtypes.INT64, out.dtype) for x in wide]
    return structured.from_elements(narrow, out.static_shape)


@lowering(IntegerOp)
def lower_integers(op: IntegerOp, b: LinalgBuilder) -> ir.Value:
    return from_contents(op.out, b)


@lowering(CheckOp)
def lower_check(op: CheckOp, b: LinalgBuilder) -> tuple[()]:
    """Like every op's checks, this one was emitted by its shape rule."""
    return ()
