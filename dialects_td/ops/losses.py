"""Loss functions."""

from dialects_td.declaration import PdOp
from dialects_td.fields import Result
from dialects_td.registry import pd
from dialects_td.tensors import (
    axis_of,
    checked_index,
    reduce,
    reshape,
    same_shape,
    take_along,
    where,
    with_axis,
)
from dialects_td.values import Tensor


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
        logs = pd.log_softmax(x, axis) if self.use_softmax else pd.log(x)
        probabilities = pd.exp(logs) if self.use_softmax else x
        if self.soft_label:
            same_shape(x.shape, self.label.shape, "input and label")
            return probabilities, -reduce(logs * self.label, "sum", [axis])
        shape = with_axis(x.shape, axis, 1)
        label = reshape(self.label, shape)
        is_ignored = label.equals(self.ignore_index)
        index = checked_index(where(is_ignored, 0, label), x.shape[axis], wraps=False)
        return probabilities, where(is_ignored, 0, -take_along(logs, index, axis))


class SigmoidCrossEntropyWithLogitsOp(PdOp, name="sigmoid_cross_entropy_with_logits"):
    """The binary cross entropy of `sigmoid(x)` against `label`, for each element."""

    x: Tensor
    label: Tensor
    pos_weight: Tensor | None
    normalize: bool = False
    ignore_index: int = -100
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x = self.x
        label = reshape(self.label, same_shape(x.shape, self.label.shape, "x and label"))
        surprise = pd.softplus(-x, threshold=40.0)
        if self.pos_weight is not None:
            surprise = surprise * ((self.pos_weight - 1) * label + 1)
        counts = label.differs(self.ignore_index)
        loss = where(counts, (1 - label) * x + surprise, 0)
        if not self.normalize:
            return loss
        return loss / reduce(counts.astype(x.dtype), "sum", range(x.rank)).maximum(1)
