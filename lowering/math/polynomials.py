"""Polynomials on scalars, and their fit to a function that is known to many digits."""

import decimal
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import TypeAlias

from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar, apply

# Given a place, it returns one near it and the function's value there. So a function can be sampled
# through its inverse.
Sampler: TypeAlias = Callable[[Decimal], tuple[Decimal, Decimal]]

DIGITS = 60

fma = partial(apply, "math.fma")


def polynomial(x: Scalar, coefficients: Sequence[float]) -> Scalar:
    total = scalar.constant(coefficients[-1], x.type)
    for coefficient in coefficients[-2::-1]:
        total = fma(total, x, coefficient)
    return total


@cache
def _interpolant(sample: Sampler, middle: float, radius: float, count: int) -> list[float]:
    """The coefficients, in powers of x - middle, of the polynomial through Chebyshev's points."""
    with decimal.localcontext(decimal.Context(prec=DIGITS)):
        wanted = (middle + radius * math.cos(math.pi * (k + 0.5) / count) for k in range(count))
        places, values = zip(*(sample(Decimal(x)) for x in wanted), strict=True)
        nodes, differences = [x - Decimal(middle) for x in places], list(values)
        for order in range(1, count):  # Newton's divided differences.
            for k in reversed(range(order, count)):
                rise = differences[k] - differences[k - 1]
                differences[k] = rise / (nodes[k] - nodes[k - order])
        powers: list[Decimal] = []
        for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
            pairs = zip([difference, *powers], [*powers, Decimal(0)], strict=True)
            powers = [raised - node * same for raised, same in pairs]
        return list(map(float, powers))


def fitted(offset: Scalar, sample: Sampler, middle: float, radius: float, terms: int) -> Scalar:
    """The function at `middle + offset`. Float64 needs that many `terms`, and float32 half."""
    count = terms if offset.element.width == 64 else terms // 2
    return polynomial(offset, _interpolant(sample, middle, radius, count))
