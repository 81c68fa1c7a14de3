"""Parallel prefix scans, by Hillis and Steele's method."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import along, full, narrow, positions, reduce, where, with_axis
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import cond, for_loop, while_loop

# Merges the items of an earlier stretch with those of the stretch that follows it.
Combine = Callable[[Sequence[Tensor], Sequence[Tensor]], Sequence[Tensor]]
# Given a tensor, an axis and whether to start at its far end, it gives the total of each prefix.
Prefixes = Callable[[Tensor, int, bool], Tensor]


def shifted(x: Tensor, axis: int, distance: Tensor | int) -> tuple[Tensor, Tensor]:
    """Where there is an element `distance` places before, and that element."""
    source = positions(x.shape[axis]) - distance
    exists = (source >= 0) & (source < x.shape[axis])
    return along(exists, axis, x.rank), prim.gather(x, [source], axis)


def scan(
    combine: Combine, items: Sequence[Tensor], axis: int, reverse: bool = False
) -> list[Tensor]:
    """Apply an associative `combine` to every prefix along `axis`.

    Each round doubles the length of the stretches, so that every element is worked on at once.
    """

    def double(distance: Tensor, *items: Tensor) -> list[Tensor]:
        moved = [shifted(x, axis, -distance if reverse else distance) for x in items]
        merged = combine([earlier for _, earlier in moved], items)
        triples = zip(moved, merged, items, strict=True)
        return [distance * 2, *(where(exists, new, old) for (exists, _), new, old in triples)]

    count = items[0].shape[axis]
    return while_loop(lambda d, *_: d < count, double, [scalar(1, dtypes.INT64), *items])[1:]


def prefix_products(x: Tensor, axis: int, reverse: bool) -> Tensor:
    """A stretch may overflow or underflow though no prefix does. Then go one factor at a time."""
    products = prefixes_by(operator.mul)(x, axis, reverse)
    if x.dtype.kind not in "fc":
        return products
    info, count = np.finfo(x.dtype), x.shape[axis]
    wanted = where(*shifted(products, axis, -1 if reverse else 1), 1) * x
    slack = abs(wanted).minimum(abs(products)) * float(info.eps) ** 0.4 + float(info.tiny)
    is_close = (abs(products - wanted) <= slack) | products.equals(wanted)
    is_right = is_close | (pd.isnan(products) & pd.isnan(wanted))

    def step(i: Extent, product: Tensor, products: Tensor) -> list[Tensor]:
        place = count - 1 - i if reverse else i
        product = product * narrow(x, axis, place, 1)
        starts = with_axis((0,) * x.rank, axis, place)
        return [product, prim.update_slice(products, product, starts, (1,) * x.rank)]

    def in_order() -> list[Tensor]:
        ones = (full(shape, 1, x.dtype) for shape in (with_axis(x.shape, axis, 1), x.shape))
        return for_loop(count, step, list(ones))[1:]

    return cond(reduce(is_right, "min", range(x.rank), keep=False), lambda: [products], in_order)[0]


def prefixes_by(function: Callable[[Tensor, Tensor], Tensor]) -> Prefixes:
    return lambda x, axis, reverse: scan(lambda a, b: [function(a[0], b[0])], [x], axis, reverse)[0]
