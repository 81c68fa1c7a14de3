"""Exact samplers whose expected cost for an element is bounded, whatever the parameters.

They take and give lists. Parameters are float64, and carry no gradient.
"""

import math
from collections.abc import Callable

from pyir.dialects_td.algorithms.compaction import compress, true_positions
from pyir.dialects_td.algorithms.random import Draws
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import FLOAT64
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import full, positions, where
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop
from pyir.dialects_td.primitives.random import LARGE_MEAN

# Given new draws and places in a list, it gives a candidate for each, and whether that is rejected.
Proposer = Callable[[Draws, Tensor], tuple[Tensor, Tensor]]


def _by_rejection(propose: Proposer, draws: Draws, values: Tensor) -> Tensor:
    """Fill `values` with candidates. Only the places whose candidate is rejected try again."""

    def attempt(trip: Tensor, values: Tensor, places: Tensor) -> list[Tensor]:
        candidates, is_rejected = propose(Draws(key + trip), places)
        return [trip + 1, prim.scatter(values, candidates, [places]), compress(places, is_rejected)]

    def has_places(trip: Tensor, values: Tensor, places: Tensor) -> Tensor:
        return scalar(places.size > 0, dtypes.BOOL)

    key = draws.bits(())
    inits = [scalar(0, dtypes.INT64), values, positions(values.size)]
    return while_loop(has_places, attempt, inits)[1]


def integers(draws: Draws, count: Extent, low: int, high: int) -> Tensor:
    """Uniform from `low` up to `high`. Bits past the last multiple of the range are rejected."""
    span = high - low
    if (surplus := 2**64 % span) < 2**24 and span < 2**63:  # They would bias 1 draw in 2 ** 40.
        return draws.bits((count,)) % span + low

    def propose(draws: Draws, places: Tensor) -> tuple[Tensor, Tensor]:
        bits = draws.bits(places.shape)
        if span >= 2**63:
            return bits, (bits < low) | (bits >= high)
        return bits % span + low, bits >= 2**63 - surplus

    return _by_rejection(propose, draws, full([count], 0, dtypes.INT64))


def normal_tail(draws: Draws, count: Extent, start: float, width: float) -> Tensor:
    """How far past `start` a normal value lies, given that it is past it by at most `width`.

    Marsaglia's candidates have the density x * exp(-x * x / 2), which can be inverted.
    """
    mass = -math.expm1(-width * (start + width / 2))

    def propose(draws: Draws, places: Tensor) -> tuple[Tensor, Tensor]:
        scaled = pd.log1p(draws.unit(places.shape, FLOAT64) * -mass) * (-2 / start)
        ratio = pd.sqrt(1 + scaled / start)  # That of the candidate to `start`.
        return scaled / (1 + ratio), draws.unit(places.shape, FLOAT64) * ratio > 1

    return _by_rejection(propose, draws, full([count], 0, FLOAT64))


def gamma_factors(draws: Draws, alpha: Tensor) -> tuple[Tensor, Tensor]:
    """g and e, for which g * exp(-e / alpha) has the gamma distribution. The product may underflow.

    g is by the method of Marsaglia and Tsang, which needs a shape of 1 or more.
    """
    raised = where(alpha >= 1, alpha, where(alpha >= 0, alpha + 1, math.nan))

    def propose(draws: Draws, places: Tensor) -> tuple[Tensor, Tensor]:
        d = prim.gather(raised, [places]) - 1 / 3
        t = draws.normal(places.shape, FLOAT64) / (3 * pd.sqrt(d))
        log_share = d * (3 * (pd.log1p(t) - t) + t * t * (1.5 - t))
        is_rejected = (t <= -1) | (-draws.exponential(places.shape, FLOAT64) > log_share)
        return d * (1 + t) * (1 + t) * (1 + t), is_rejected

    factor = _by_rejection(propose, draws, full(alpha.shape, 0, FLOAT64))
    return factor, where(alpha < 1, draws.exponential(alpha.shape, FLOAT64), 0)


def _ratio_of_uniforms(
    draws: Draws, mean: Tensor, variance: Tensor, share: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """Stadlober's candidates, for counts whose log-concave mass is a multiple of `share` <= 1."""
    width = pd.sqrt(variance + 0.5) * math.sqrt(8 / math.e) + (3 - math.sqrt(12 / math.e))
    u, v = 1 - draws.unit(mean.shape, FLOAT64), draws.unit(mean.shape, FLOAT64) - 0.5
    k = pd.floor(mean + (0.5 + width * v / u))
    return k, ~(u * u <= share(k))


def _poisson_share(k: Tensor, mean: Tensor, mode: Tensor) -> Tensor:
    """The mass at k, over Stirling's bound on that at `mode`. Below 0 it is 0 or NaN.

    The mass is a gamma density, whose terms do not cancel for a large mean.
    """
    return -prim.gammaincc_partial(k + 1, mean, 0, 1) * pd.sqrt(2 * math.pi * mode)


def poisson(draws: Draws, mean: Tensor) -> Tensor:
    """As in Paddle, a mean that is not positive gives 0."""
    is_small = (mean > 0) & (mean < LARGE_MEAN)
    small = where(is_small, mean, 0)
    counts = prim.small_count(draws.unit(mean.shape, FLOAT64), pd.exp(-small), small, 0)

    # Past the upper limit the deviation is far below the spacing of the floats.
    places = true_positions((mean >= LARGE_MEAN) & (mean < 2.0**120))
    large = prim.gather(mean, [places])

    def propose(draws: Draws, places: Tensor) -> tuple[Tensor, Tensor]:
        mean = prim.gather(large, [places])
        return _ratio_of_uniforms(
            draws, mean, mean, lambda k: _poisson_share(k, mean, pd.floor(mean))
        )

    found = _by_rejection(propose, draws, large)
    return prim.scatter(where(mean >= LARGE_MEAN, mean, counts), found, [places])


def binomial(draws: Draws, count: Tensor, chance: Tensor) -> Tensor:
    """The successes among a whole `count` of trials, for a `chance` from 0 to 1 / 2."""
    is_large = count * chance >= LARGE_MEAN
    few, odds = where(is_large, 0, count), chance / (1 - chance)
    first = pd.exp(few * pd.log1p(-chance))
    counts = prim.small_count(draws.unit(count.shape, FLOAT64), first, few * odds, odds)

    places = true_positions(is_large)
    trials, chances = (prim.gather(x, [places]) for x in (count, chance))

    def propose(draws: Draws, places: Tensor) -> tuple[Tensor, Tensor]:
        n, p = prim.gather(trials, [places]), prim.gather(chances, [places])
        mean = n * p
        mode = pd.floor(mean + p)

        def share(k: Tensor) -> Tensor:
            """Successes and failures are two Poisson counts, given their sum."""
            return _poisson_share(k, mean, mode) * _poisson_share(n - k, n - mean, n - mode)

        return _ratio_of_uniforms(draws, mean, mean * (1 - p), share)

    found = _by_rejection(propose, draws, trials)
    return prim.scatter(counts, found, [places])
