"""Random tensors with a parameter for each element."""

import ml_dtypes

from pyir.dialects_td.algorithms import distributions
from pyir.dialects_td.algorithms.random import Draws
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    check,
    flat,
    reduce,
    reshape,
    where,
    widen_floats,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.creation.random import Random, Refill


def _listed(parameter: Tensor) -> Tensor:
    return flat(widen_floats(parameter).detach().astype(dtypes.FLOAT64))


def _positive(x: Tensor, dtype: DType) -> Tensor:
    """As in Paddle, a sample never underflows, so that it has a logarithm."""
    return x.maximum(float(ml_dtypes.finfo(dtype).smallest_normal)).astype(dtype)


class PoissonOp(Refill, name="poisson"):
    """Poisson counts with the means x."""

    def decompose(self) -> Tensor:
        counts = distributions.poisson(Draws(), _listed(self.x))
        return reshape(counts, self.x.shape).astype(self.x.dtype)


class BinomialOp(Random, name="binomial"):
    """The successes among `count` trials, each with the probability `prob`, as int64."""

    count: Tensor
    prob: Tensor

    def decompose(self) -> Tensor:
        shape = broadcast_shapes(self.count.shape, self.prob.shape)
        operands = self.count.astype(dtypes.FLOAT64), self.prob
        count, prob = (_listed(broadcast_to(x, shape)) for x in operands)
        check(count < 2.0**63, "a count must be a number below 2 ** 63")
        # As in Paddle, parameters out of range count as the nearest ones within it.
        count, rarer = pd.floor(count).maximum(0), prob.minimum(1 - prob)
        found = distributions.binomial(Draws(), count, where(rarer > 0, rarer, 0))
        count, found = count.astype(dtypes.INT64), found.astype(dtypes.INT64)
        return reshape(where(prob > 0.5, count - found, found), shape)


class StandardGammaOp(Random, name="standard_gamma"):
    """Gamma values with the shapes x and the scale 1."""

    x: Tensor

    def decompose(self) -> Tensor:
        alpha = _listed(self.x)
        factor, decay = distributions.gamma_factors(Draws(), alpha)
        sample = factor * pd.exp(-decay / abs(alpha))
        return reshape(_positive(sample, self.x.dtype), self.x.shape)


class DirichletOp(Random, name="dirichlet"):
    """Shares that add up to 1 along the last axis, with the concentrations `alpha`."""

    alpha: Tensor

    def decompose(self) -> Tensor:
        shape, last = self.alpha.shape, [self.alpha.rank - 1]
        require(int(self.alpha.rank > 0), "alpha must have a last axis")
        listed = _listed(self.alpha)
        factors = distributions.gamma_factors(Draws(), listed)
        alpha, factor, decay = (reshape(x, shape) for x in (abs(listed), *factors))
        # Each row is scaled, since its gamma values may all underflow, or their sum overflow.
        largest = reduce(alpha, "max", last)
        unit = largest.minimum(1)
        decay = decay * (unit / alpha)
        weights = factor / largest.maximum(1) * pd.exp((reduce(decay, "min", last) - decay) / unit)
        return _positive(weights / reduce(weights, "sum", last), self.alpha.dtype)
