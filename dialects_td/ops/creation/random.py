"""Random tensors, and the layers that draw them."""

import math
from typing import ClassVar, Literal

from pyir.dialects_td.algorithms import distributions
from pyir.dialects_td.algorithms.random import Draws
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import (
    Cotangents,
    CustomVjp,
    ForwardOnly,
    PdOp,
    declare_in_place,
)
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import possibly, product, provably
from pyir.dialects_td.core.fields import Int, Ints, Number, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    check,
    flat,
    full,
    positions,
    reduce,
    require_rank,
    reshape,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary, clamp

_TAIL = 2  # From so many deviations out, the distribution function is too flat to invert.


class Random(PdOp, traits=[ForwardOnly], has_effects=True):
    out: Result[Tensor]


def _complex_draws(op: "UniformOp | GaussianOp", **changes: float) -> Tensor:
    """Numbers whose two parts are drawn independently."""
    return pd.as_complex(
        op.rebuild(shape=(*op.shape, 2), dtype=dtypes.part_of(op.dtype), **changes)
    )


class UniformOp(Random, name="uniform"):
    """Uniform values from `min` up to `max`."""

    shape: Ints
    min: Number = -1.0
    max: Number = 1.0
    dtype: DType = dtypes.FLOAT32
    seed: int = 0

    api_defaults: ClassVar = {"min": 0.0}

    def decompose(self) -> Tensor:
        if dtypes.is_complex(self.dtype):
            return _complex_draws(self)
        unit = Draws(self.seed).unit(self.shape, self.dtype)
        low, high = (scalar(limit, unit.dtype) for limit in (self.min, self.max))
        return (low + unit * (high - low)).astype(self.dtype)


class GaussianOp(Random, name="gaussian"):
    """Normal values, by the method of Box and Muller."""

    shape: Ints
    mean: float = 0.0
    std: float = 1.0
    seed: int = 0
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        if dtypes.is_complex(self.dtype):  # The parts share the variance.
            return _complex_draws(self, std=self.std * math.sqrt(0.5))
        normal = Draws(self.seed).normal(self.shape, self.dtype)
        return (normal * self.std + self.mean).astype(self.dtype)


class TruncatedGaussianRandomOp(Random, name="truncated_gaussian_random"):
    """Normal values that lie between `a` and `b`."""

    shape: tuple[int, ...]
    mean: float = 0.0
    std: float = 1.0
    seed: int = 0
    a: float = -2.0
    b: float = 2.0
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        require(int(self.std > 0 and self.a < self.b), "needs a positive std, and a below b")
        draws, std = Draws(self.seed), self.std
        if (start := max(self.a - self.mean, self.mean - self.b) / std) >= _TAIL:
            width = (self.b - self.a) / std
            past = distributions.normal_tail(draws, product(self.shape), start, width) * std
            normal = reshape(self.a + past if self.a > self.mean else self.b - past, self.shape)
        else:
            spread = std * math.sqrt(2)
            low, high = (math.erf((limit - self.mean) / spread) for limit in (self.a, self.b))
            unit = draws.unit(self.shape, dtypes.FLOAT64)
            normal = pd.erfinv(low + unit * (high - low)) * spread + self.mean
        return clamp(normal, self.a, self.b).astype(self.dtype)


class RandpermOp(Random, name="randperm"):
    """The integers below `n`, in a random order."""

    n: int
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        require(int(self.n >= 0), "n must not be negative")
        return pd.argsort(Draws().bits((self.n,)))[1].astype(self.dtype)


class RandintOp(Random, name="randint"):
    """Uniform integers from `low` up to, but without, `high`."""

    shape: Ints
    low: int
    high: int
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        require(int(self.low < self.high), "low must be below high")
        found = distributions.integers(Draws(), product(self.shape), self.low, self.high)
        return reshape(found, self.shape).astype(self.dtype)


class BernoulliOp(Random, name="bernoulli"):
    """1 with the probability x, and 0 otherwise."""

    x: Tensor

    def decompose(self) -> Tensor:
        return (Draws().unit(self.x.shape, self.x.dtype) < self.x).astype(self.x.dtype)


class MultinomialOp(Random, name="multinomial"):
    """Positions along the last axis, drawn with probabilities in proportion to x."""

    x: Tensor
    num_samples: Int = 1
    replacement: bool = False

    def decompose(self) -> Tensor:
        x, count = widen(self.x), self.num_samples
        require_rank(x, "x", 1, 2)
        require(count > 0, "num_samples must be positive, not ", count)
        check((x >= 0) & pd.isfinite(x), "the weights must be finite and not negative")
        possible = reduce((x > 0).astype(dtypes.INT64), "sum", [x.rank - 1])
        check(possible >= (1 if self.replacement else count), "too few weights are positive")
        if self.replacement and possibly(count != 1):
            limits = pd.cumsum(x.astype(dtypes.FLOAT64), -1)
            unit = Draws().unit((*x.shape[:-1], count), dtypes.FLOAT64)
            return pd.searchsorted(limits, unit * limits[..., -1:], right=True)
        # The order in which clocks ring, if each has its weight as its rate.
        scores = pd.log(x) - pd.log(Draws().exponential(x.shape, x.dtype))
        return (
            pd.argmax(scores, -1, keepdims=True)
            if provably(count == 1)
            else pd.topk(scores, count)[1]
        )


class Refill(Unary, has_effects=True):
    """Replaces every element of x."""

    def vjp(self, dout: Tensor) -> Cotangents:
        return {}


class ExponentialOp(Refill, name="exponential"):
    """Exponential values with the rate `lam`, in the shape of x."""

    dialect = prim

    lam: float = 1.0

    def decompose(self) -> Tensor:
        require(int(self.lam > 0), "lam must be positive")
        return (Draws().exponential(self.x.shape, self.x.dtype) / self.lam).astype(self.x.dtype)


class RandomOp(Refill, name="random"):
    """Uniform whole numbers from `from` up to, but without, `to`, in the shape and dtype of x."""

    __annotations__ = {"from": int, "to": int}  # Paddle's name is a keyword of Python.

    def decompose(self) -> Tensor:
        low, high = (getattr(self, name) for name in ("from", "to"))
        require(int(low < high), f"from must be below to, not {low} and {high}")
        return pd.randint(self.x.shape, low, high).astype(self.x.dtype)


class UniformInplaceOp(Refill, name="uniform_inplace"):
    """`uniform`, in the shape of x. `diag_num` elements, `diag_step` apart, are `diag_val`."""

    min: float = -1.0
    max: float = 1.0
    seed: int = 0
    diag_num: int = 0
    diag_step: int = 0
    diag_val: float = 1.0

    api_defaults: ClassVar = {"min": 0.0}

    def decompose(self) -> Tensor:
        x, count, step = self.x, self.diag_num, self.diag_step + 1
        out = pd.uniform(x.shape, self.min, self.max, x.dtype, self.seed)
        if count <= 0:
            return out
        require(int(step > 0), "diag_step must not be negative")
        require((count - 1) * step < x.size, f"{count} diagonal elements do not fit in ", x.shape)
        diagonal = full([count], self.diag_val, x.dtype)
        return reshape(prim.update_slice(flat(out), diagonal, (0,), (step,)), x.shape)


class GaussianInplaceOp(Refill, name="gaussian_inplace"):
    """`gaussian`, in the shape of x."""

    mean: float = 0.0
    std: float = 1.0
    seed: int = 0

    def decompose(self) -> Tensor:
        return pd.gaussian(self.x.shape, self.mean, self.std, self.seed, self.x.dtype)


class GumbelSoftmaxOp(Unary, name="gumbel_softmax", has_effects=True):
    """softmax((x + noise) / temperature). If `hard`, it is one-hot, but keeps that gradient."""

    temperature: float = 1.0
    hard: bool = False
    axis: int = -1

    def decompose(self) -> Tensor:
        require(int(self.temperature > 0), "the temperature must be positive")
        x, axis = widen(self.x), axis_of(self.axis, self.x.rank)
        scores = x - pd.log(Draws().exponential(x.shape, x.dtype))
        out = pd.softmax(scores / self.temperature, axis)
        if self.hard and x.rank:
            winner = pd.argmax(scores, axis, keepdims=True)
            one_hot = positions(x.shape[axis], axis, x.rank).equals(winner)
            out = prim.replace_data(out, one_hot.astype(x.dtype))
        return out.astype(self.x.dtype)


class RreluOp(Unary, name="rrelu", has_effects=True):
    """x, scaled below 0 by a slope between `lower` and `upper`: random, or in tests their mean."""

    lower: float = 1 / 8
    upper: float = 1 / 3
    is_test: bool = False
    noise: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x = self.x
        if self.is_test:
            slope = scalar((self.lower + self.upper) / 2, x.dtype)
        else:
            slope = pd.uniform(x.shape, self.lower, self.upper, x.dtype)
        noise = where(x < 0, slope, 1)
        return x * noise, noise


class DropoutOp(PdOp, name="dropout", traits=[CustomVjp], has_effects=True):
    """Zeroes elements with probability `p` in training, and compensates for that."""

    x: Tensor
    seed_tensor: Tensor | None
    p: Number
    is_test: bool = False
    mode: Literal["upscale_in_train", "downgrade_in_infer"] = "downgrade_in_infer"
    seed: int = 0
    fix_seed: bool = False
    out: Result[Tensor]
    mask: Result[Tensor]

    api_defaults: ClassVar = {"p": 0.5, "mode": "upscale_in_train"}

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, is_upscaled = self.x, self.mode == "upscale_in_train"
        p = self.p.detach() if isinstance(self.p, Tensor) else self.p
        if self.is_test or (not isinstance(p, Tensor) and p == 0):
            out = x if is_upscaled else x * (1 - scalar(p, x.dtype))
            return out, full(x.shape, 1, dtypes.UINT8)
        seed = scalar(self.seed, dtypes.INT64) if self.fix_seed else 0
        draws = Draws(seed if self.seed_tensor is None else self.seed_tensor)
        stays = draws.unit(x.shape, dtypes.FLOAT32) >= scalar(p, dtypes.FLOAT32)
        keep_rate = 1 - scalar(p, x.dtype)
        out = x / where(keep_rate > 0, keep_rate, 1) if is_upscaled else x
        return where(stays, out, 0), stays.astype(dtypes.UINT8)


for _pure in (ExponentialOp, RandomOp, UniformInplaceOp, GaussianInplaceOp, DropoutOp):
    declare_in_place(_pure)
