"""The special functions that have settings, or that are computed in a wider type."""

from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.primitives.bessel import Bessel, I0eOp, I0Op, I1eOp, I1Op
from pyir.dialects_td.primitives.incomplete_gamma import (
    GammainccOp,
    GammainccPartialOp,
    IncompleteGamma,
)
from pyir.lowering.core import elements
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering
from pyir.lowering.math.bessel import bessel
from pyir.lowering.math.incomplete_gamma import upper_gamma


@lowering(I0Op, I0eOp, I1Op, I1eOp)
def lower_bessel(op: Bessel, b: LinalgBuilder) -> ir.Value:
    working = elements.working_dtype(op.out.dtype)

    def body(x: Scalar) -> Scalar:
        result = bessel(elements.convert(x, op.x.dtype, working), op.order, op.is_scaled)
        return elements.convert(result, working, op.out.dtype)

    return b.elementwise(op.out, [op.x], body)


@lowering(GammainccOp, GammainccPartialOp)
def lower_incomplete_gamma(op: IncompleteGamma, b: LinalgBuilder) -> ir.Value:
    wide = dtypes.FLOAT64

    def body(x: Scalar, y: Scalar) -> Scalar:
        x, y = elements.convert(x, op.x.dtype, wide), elements.convert(y, op.y.dtype, wide)
        result = upper_gamma(x, y, *op.orders, is_narrow=op.out.dtype != wide)
        return elements.convert(result, wide, op.out.dtype)

    return b.elementwise(op.out, [op.x, op.y], body)
