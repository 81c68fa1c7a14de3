"""Folds per-channel scales and shifts, such as batch norm, into the filter and one bias."""

from typing import Any

from iree.compiler import ir

from dialects_td import structure
from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder, defining_op
from dialects_td.declaration import Op
from dialects_td.ops.arithmetic import AddOp, MultiplyOp, SubtractOp
from dialects_td.ops.convolution import Convolution
from dialects_td.rewriting import apply_rules
from dialects_td.tensors import reshape
from dialects_td.values import Tensor
from lowering.packers import LEAST_PACKED
from pyir.passes.cleanup import cleanup
from pyir.passes.weights_only import WeightsOnly


def fold_affine(module: ir.Module) -> None:
    """Rewrite `(conv(x, w) + b) * s + t` as `conv(x, w * s) + (b * s + t)`.

    A large filter keeps its scale apart, so that it can be packed without any other weight.
    """
    folder = _Folder(WeightsOnly(module))
    rules: dict[type[Op], Any] = dict.fromkeys([AddOp, SubtractOp, MultiplyOp], folder.fold)
    apply_rules(module, analyse(module, IRBuilder()), rules)
    cleanup(module)


def _has_one_use(x: Tensor) -> bool:
    return len(structure.users(x.ir)) == 1


class _Folder:
    def __init__(self, weights_only: WeightsOnly) -> None:
        self.weights_only = weights_only

    def fold(self, op: AddOp | SubtractOp | MultiplyOp) -> Tensor | None:
        if (sides := self._sides(op)) is None or (found := self._affine_conv(sides[0])) is None:
            return None
        (conv, scale, bias), term = found, reshape(sides[1], [sides[1].size])
        if isinstance(op, MultiplyOp):
            scale = self._weight(term if scale is None else scale * term)
            bias = None if bias is None else self._weight(bias * term)
        else:
            term = -term if isinstance(op, SubtractOp) else term
            bias = self._weight(term if bias is None else bias + term)
        # A copy, since the old result stays a user of the old convolution until it is swept.
        if scale is None:
            out = conv.rebuild()
        elif (conv.filter.size >= LEAST_PACKED) == 1:
            out = conv.rebuild() * scale
        else:
            out = conv.rebuild(filter=self._weight(conv.filter * scale))
        return out if bias is None else out + bias

    def _weight(self, x: Tensor) -> Tensor:
        self.weights_only.add(x)
        return x

    def _sides(self, op: AddOp | SubtractOp | MultiplyOp) -> tuple[Tensor, Tensor] | None:
        """The image, and the weight that has an entry for each of its channels or one for all."""
        choices = [(op.x, op.y)] if isinstance(op, SubtractOp) else [(op.x, op.y), (op.y, op.x)]
        for image, term in choices:
            is_per_channel = all(extent == 1 for extent in term.shape[:-1])
            if term in self.weights_only and is_per_channel and image.shape == op.out.shape:
                return image, term
        return None

    def _affine_conv(self, x: Tensor) -> tuple[Convolution, Tensor | None, Tensor | None] | None:
        """The convolution, the scale and the bias of which `x` is made."""
        x, bias = self._peeled(x, AddOp)
        x, scale = self._peeled(x, MultiplyOp)
        conv = defining_op(x, Convolution)
        is_foldable = conv is not None and _has_one_use(x) and conv.filter in self.weights_only
        return (conv, scale, bias) if conv and is_foldable else None

    def _peeled(self, x: Tensor, kind: type[AddOp | MultiplyOp]) -> tuple[Tensor, Tensor | None]:
        op = defining_op(x, kind)
        return (op and _has_one_use(x) and self._sides(op)) or (x, None)
