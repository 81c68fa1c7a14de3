"""Rewrites products with very few columns, which would leave most lanes of a vector unused."""

import functools
import math
import operator
from itertools import product

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.core.extents import possibly, provably, provably_same
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import flat, reduce, reshape, transpose
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.convolution import ConvOp
from pyir.dialects_td.primitives.products import DotOp, swap_last

_LEAST_DEPTH, _MOST_COLUMNS, _MOST_TAPS = 16, 8, 9


def sum_narrow_products(module: ir.Module) -> None:
    """A product with one column becomes a sum, whose lanes run along the depth.

    A convolution with few becomes a product with columns for each place in its window, and a sum.
    """
    if any(map(_may_be_narrow, structure.walk(function.body_of(module)))):
        target = analyse(module, IRBuilder(simplifies=True))
        apply_rules(module, target, {DotOp: _dot, ConvOp: _conv})


def _may_be_narrow(operation: ir.Operation) -> bool:
    """Judge by the type alone, in which an open extent is negative."""
    is_product = issubclass(DECLARATIONS.get(operation.name, object), DotOp | ConvOp)
    return is_product and min(operation.result.type.shape[-1:], default=0) <= _MOST_COLUMNS


def _as_sum(x: Tensor, row: Tensor, out: Tensor) -> Tensor:
    return reshape(reduce(x * row, "sum", [x.rank - 1]), out.shape)


def _is_narrow(x: Tensor, out: Tensor) -> bool:
    return provably(out.shape[-1] == 1) and out.is_float and possibly(x.shape[-1] >= _LEAST_DEPTH)


def _dot(op: DotOp) -> Tensor | None:
    return _as_sum(op.x, swap_last(op.y), op.out) if _is_narrow(op.x, op.out) else None


def _conv(op: ConvOp) -> Tensor | None:
    is_pointwise = provably_same((*op.filter.shape[:2], *op.strides), (1, 1, 1, 1))
    if is_pointwise and _is_narrow(op.x, op.out):
        return _as_sum(op.x, flat(op.filter), op.out)
    is_thin = provably(op.out.shape[3] <= _MOST_COLUMNS) and provably(
        op.x.shape[3] >= 2 * _LEAST_DEPTH
    )
    taps = math.prod(op.geometry.sizes)
    if is_thin and op.out.dtype.itemsize >= 4 and op.strides == (1, 1) and 1 < taps <= _MOST_TAPS:
        return _tap_by_tap(op)
    return None


def _tap_by_tap(op: ConvOp) -> Tensor:
    """The padding is multiplied too, since that gives NaN where a weight is not finite."""
    (height, width, depth, columns), (down, across) = op.filter.shape, op.dilations
    filter = reshape(transpose(op.filter, (2, 0, 1, 3)), (1, 1, depth, height * width * columns))
    products = op.rebuild(filter=filter)
    terms = (
        prim.slice(products, (0, i * down, j * across, n * columns), op.out.shape, (1,) * 4)
        for n, (i, j) in enumerate(product(*map(range, op.geometry.sizes)))
    )
    return functools.reduce(operator.add, terms)
