"""Paddle's rules for updating a weight, written in ops."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar

from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.values import Tensor
from pyir.errors import ArgumentError


@dataclass(frozen=True)
class Optimizer:
    """`learning_rate` is a number, a traced function of the steps taken, or `None` for an input.

    `decays(name)` picks the parameters that `weight_decay` applies to. `clip_norm` bounds the norm
    of all gradients together.
    """

    learning_rate: float | Callable[[Tensor], Any] | None = 0.001
    _: KW_ONLY
    weight_decay: float = 0.0
    decays: Callable[[str], bool] = lambda name: True
    clip_norm: float | None = None

    # What is remembered for each weight. It starts at zero.
    slots: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            may_be_other = {"learning_rate": callable(value), "decays": True}.get(name)
            if may_be_other or (value is None and name in ("learning_rate", "clip_norm")):
                continue
            bound = 1 if name.startswith("beta") else math.inf
            if not isinstance(value, Real) or not 0 <= float(value) < bound:
                raise ArgumentError(f"{name} must be 0 or more and below {bound}, not {value!r}")

    def update(
        self, state: Sequence[Tensor], gradient: Tensor, rate: Tensor, decay: float, step: Tensor
    ) -> list[Tensor]:
        """The next `state`, which is the weight and then its slots. `step` counts from 1."""
        raise NotImplementedError


def _with_decay(gradient: Tensor, weight: Tensor, decay: float) -> Tensor:
    return gradient + decay * weight if decay else gradient


@dataclass(frozen=True)
class SGD(Optimizer):
    """Plain gradient descent."""

    def update(
        self, state: Sequence[Tensor], gradient: Tensor, rate: Tensor, decay: float, step: Tensor
    ) -> list[Tensor]:
        (weight,) = state
        return [weight - rate * _with_decay(gradient, weight, decay)]


@dataclass(frozen=True)
class Momentum(Optimizer):
    """Descent along a decaying sum of the gradients."""

    momentum: float = 0.9
    use_nesterov: bool = False

    slots = ("velocity",)

    def update(
        self, state: Sequence[Tensor], gradient: Tensor, rate: Tensor, decay: float, step: Tensor
    ) -> list[Tensor]:
        weight, velocity = state
        gradient = _with_decay(gradient, weight, decay)
        velocity = self.momentum * velocity + gradient
        direction = gradient + self.momentum * velocity if self.use_nesterov else velocity
        return [weight - rate * direction, velocity]


@dataclass(frozen=True)
class AdamW(Optimizer):
    """Adam, with a weight decay that bypasses the moments."""

    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    _: KW_ONLY
    weight_decay: float = 0.01

    slots = ("moment1", "moment2")

    def update(
        self, state: Sequence[Tensor], gradient: Tensor, rate: Tensor, decay: float, step: Tensor
    ) -> list[Tensor]:
        weight, first, second = state
        first = self.beta1 * first + (1 - self.beta1) * gradient
        second = self.beta2 * second + (1 - self.beta2) * gradient * gradient
        spread = pd.sqrt(second) * pd.rsqrt(_mass(self.beta2, step)) + self.epsilon
        change = rate / _mass(self.beta1, step) * first / spread
        return [weight * (1 - rate * decay) - change, first, second]


def _mass(beta: float, step: Tensor) -> Tensor:
    """1 - beta**step, without the cancellation."""
    return -pd.expm1(step * (math.log(beta) if beta else -math.inf))
