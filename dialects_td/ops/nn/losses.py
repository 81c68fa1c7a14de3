"""Loss functions. Unlike in Paddle, labels and weights have gradients too."""

import math
from typing import ClassVar, Literal

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, PdOp, declare_in_place
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    check,
    checked_index,
    flat,
    mean,
    reduce,
    reshape,
    same_shape,
    take_along,
    where,
    widen,
    widen_floats,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary, clamp


def _paired(x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """A prediction and its label, with one shape and in a dtype that is wide enough for a loss."""
    shape = same_shape(x.shape, label.shape, "the prediction and the label")
    x = widen_floats(x)
    return reshape(x, shape), reshape(label.astype(x.dtype), shape)


def _total(x: Tensor) -> Tensor:
    return reduce(x, "sum", range(x.rank), keep=False)


def _classes(label: Tensor, count: extents.Extent, ignored: int) -> tuple[Tensor, Tensor]:
    """Where the label is ignored, and a valid index everywhere."""
    is_ignored = label.astype(dtypes.INT64).equals(ignored)
    return is_ignored, checked_index(where(is_ignored, 0, label), count, wraps=False)


class CrossEntropyWithSoftmaxOp(PdOp, name="cross_entropy_with_softmax"):
    """The cross entropy of `softmax(input)` against class indices or, if soft, probabilities."""

    input: Tensor
    label: Tensor
    soft_label: bool = False
    use_softmax: bool = True
    numeric_stable_mode: bool = True
    ignore_index: int = -100
    axis: int = -1
    softmax: Result[Tensor]
    loss: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = self.input, axis_of(self.axis, self.input.rank)
        scores = self._scores(widen_floats(x))
        probabilities = pd.exp(scores).astype(x.dtype) if self.use_softmax else x
        if self.soft_label:
            scores, label = _paired(scores, self.label)
            # A class that is impossible adds nothing, as long as its label agrees.
            impossible, harmless = (-math.inf, 0) if self.use_softmax else (0, 1)
            scores = where(label.equals(0) & scores.equals(impossible), harmless, scores)
            loss = -reduce(self._logarithm(scores) * label, "sum", [axis])
        else:
            label = reshape(self.label, with_axis(x.shape, axis, 1))
            is_ignored, index = _classes(label, x.shape[axis], self.ignore_index)
            # An ignored sample may be all masked, and its softmax NaN.
            chosen = take_along(self._scores(where(is_ignored, 1, widen(x))), index, axis)
            loss = where(is_ignored, 0, 0 - self._logarithm(chosen))
        return probabilities, loss.astype(x.dtype)

    def _scores(self, x: Tensor) -> Tensor:
        return pd.log_softmax(x, self.axis) if self.use_softmax else x

    def _logarithm(self, scores: Tensor) -> Tensor:
        return scores if self.use_softmax else pd.log(scores)


class NllLossOp(PdOp, name="nll_loss"):
    """Minus the input at each label along axis 1, times the weight of that class."""

    input: Tensor
    label: Tensor
    weight: Tensor | None
    ignore_index: int = -100
    reduction: Literal["none", "mean", "sum"] = "mean"
    out: Result[Tensor]
    total_weight: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, dtype = widen_floats(self.input), self.input.dtype
        require(int(x.rank >= 2), "the input must have a batch and a class axis")
        shape = same_shape(with_axis(x.shape, 1), self.label.shape, "the samples and the label")
        label = reshape(self.label, with_axis(x.shape, 1, 1))
        is_ignored, index = _classes(label, x.shape[1], self.ignore_index)
        weight = scalar(1, x.dtype)
        if self.weight is not None:
            same(self.weight.size, x.shape[1], "weight must have an entry for each class")
            weight = prim.gather(flat(self.weight).astype(x.dtype), [index], 0)
        weight = where(is_ignored, 0, weight)
        loss = where(is_ignored, 0, -take_along(x, index, 1)) * weight
        if self.reduction == "none":
            return reshape(loss, shape).astype(dtype), scalar(0, dtype)
        loss, weight = _total(loss), _total(weight)
        if self.reduction == "mean":
            loss = loss / where(weight.equals(0), 1, weight)
        return loss.astype(dtype), weight.astype(dtype)


class SigmoidCrossEntropyWithLogitsOp(PdOp, name="sigmoid_cross_entropy_with_logits"):
    """The binary cross entropy of `sigmoid(x)` against `label`, for each element."""

    x: Tensor
    label: Tensor
    pos_weight: Tensor | None
    normalize: bool = False
    ignore_index: int = -100
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x, label = _paired(self.x, self.label)
        # Paddle's API has folded the label into `pos_weight`: it multiplies -log(sigmoid(x)).
        weight = 1 if self.pos_weight is None else self.pos_weight
        counts = label.differs(self.ignore_index)
        x = where(counts, x, 0)
        # -log(sigmoid(x)) and -log(sigmoid(-x)) share the first term, and no large terms cancel.
        shared = pd.log1p(pd.exp(where(x > 0, -x, x)))
        slope = where(x > 0, 1 - label, 1 - weight - label)
        is_certain = slope.equals(0) & pd.isinf(x)
        loss = where(counts, weight * shared + slope * where(is_certain, 0, x), 0)
        if self.normalize:
            loss = loss / _total(counts.astype(x.dtype)).maximum(1)
        return loss.astype(self.x.dtype)


class Pointwise(PdOp):
    input: Tensor
    label: Tensor
    out: Result[Tensor]


class BceLossOp(Pointwise, name="bce_loss", traits=[CustomVjp]):
    """The binary cross entropy of probabilities. As in Paddle, no logarithm is below -100."""

    def _logarithms(self) -> tuple[Tensor, Tensor]:
        x = widen(self.input)
        return pd.log(x).maximum(-100), pd.log1p(-x).maximum(-100)

    def decompose(self) -> Tensor:
        x, label = _paired(self.input, self.label)
        check((x >= 0) & (x <= 1), "the input must be from 0 to 1")
        if_true, if_false = self._logarithms()
        return ((label - 1) * if_false - label * if_true).astype(self.input.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        x, label = _paired(self.input, self.label)
        if_true, if_false = self._logarithms()
        # Paddle's floor bounds the slope at a pole, and leaves it true where the label agrees.
        slope = (1 - label) / (1 - x).maximum(1e-12) - label / x.maximum(1e-12)
        return {
            "input": lambda: (dout * slope).astype(self.input.dtype),
            "label": lambda: (dout * (if_false - if_true)).astype(self.label.dtype),
        }


class LogLossOp(Pointwise, name="log_loss"):
    """The binary cross entropy of probabilities, with `epsilon` added under each logarithm."""

    epsilon: float = 1e-4

    def decompose(self) -> Tensor:
        x, label = _paired(self.input, self.label)
        loss = (label - 1) * pd.log(1 - x + self.epsilon) - label * pd.log(x + self.epsilon)
        return loss.astype(self.input.dtype)


class HuberLossOp(Pointwise, name="huber_loss"):
    """Half the square of `label - input` up to `delta`, and linear beyond."""

    delta: float = 1.0
    residual: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, label = _paired(self.input, self.label)
        residual = label - x
        slope = clamp(residual, -self.delta, self.delta)
        loss = slope * (residual - 0.5 * slope)
        return loss.astype(self.input.dtype), residual.astype(self.input.dtype)


class HingeLossOp(PdOp, name="hinge_loss"):
    """max(0, 1 - logits * sign), where the sign is 1 for the label 1, and -1 for the label 0."""

    logits: Tensor
    labels: Tensor
    loss: Result[Tensor]

    def decompose(self) -> Tensor:
        x, label = _paired(self.logits, self.labels)
        return pd.relu(1 - x * (2 * label - 1)).astype(self.logits.dtype)


class KldivLossOp(Unary, name="kldiv_loss"):
    """label * (log(label) - x). With `log_target`, the label is given as its logarithm."""

    label: Tensor
    reduction: Literal["none", "mean", "batchmean", "sum"] = "mean"
    log_target: bool = False

    def decompose(self) -> Tensor:
        x, label = _paired(self.x, self.label)
        if self.log_target:
            loss = pd.exp(label) * where(label.equals(-math.inf), 0, label - x)
        else:  # A class that never occurs adds nothing, to the loss or to its gradients.
            is_absent = label <= 0
            loss = label * where(is_absent, 0, pd.log(where(is_absent, 1, label)) - x)
        if self.reduction != "none":
            batch = extents.maximum(x.shape[0], 1) if x.rank else 1
            count = {"mean": x.size, "batchmean": batch, "sum": 1}[self.reduction]
            loss = pd.divide(_total(loss), count)
        return loss.astype(self.x.dtype)


class IdentityLossOp(Unary, name="identity_loss"):
    """The sum of x, its mean or x itself, for a `reduction` of 0, 1 or 2."""

    reduction: int = 1

    def decompose(self) -> Tensor:
        x = self.x
        require(int(self.reduction in range(3)), "reduction must be 0, 1 or 2")
        if self.reduction == 0:
            return _total(widen(x)).astype(x.dtype)
        return mean(x, range(x.rank), keep=False) if self.reduction == 1 else x


class LabelSmoothOp(PdOp, name="label_smooth"):
    """Gives the share `epsilon` of each label to `prior_dist`, or to all classes alike."""

    label: Tensor
    prior_dist: Tensor | None
    epsilon: float = 0.0
    out: Result[Tensor]

    api_defaults: ClassVar = {"epsilon": 0.1}

    def decompose(self) -> Tensor:
        label = widen_floats(self.label)
        require(int(label.rank > 0), "the label must have an axis of classes")
        if self.prior_dist is None:
            prior = 1 / scalar(label.shape[-1], label.dtype)
        else:
            same(self.prior_dist.size, label.shape[-1], "prior_dist needs an entry for each class")
            prior = reshape(self.prior_dist, label.shape[-1:]).astype(label.dtype)
        return ((1 - self.epsilon) * label + self.epsilon * prior).astype(self.label.dtype)


for _pure in (
    CrossEntropyWithSoftmaxOp,
    SigmoidCrossEntropyWithLogitsOp,
    BceLossOp,
    IdentityLossOp,
):
    declare_in_place(_pure)
