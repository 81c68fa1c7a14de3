"""Folds scales and shifts, such as batch norm, and parallel branches into one convolution."""

from typing import Any, NamedTuple

from iree.compiler import ir

from dialects_td import structure
from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder, defining_op
from dialects_td.declaration import Op
from dialects_td.extents import Shape, provably, provably_same
from dialects_td.ops.arithmetic import AddOp, MultiplyOp, SubtractOp
from dialects_td.ops.convolution import Convolution
from dialects_td.ops.windows import unpadded
from dialects_td.registry import prim
from dialects_td.rewriting import apply_rules
from dialects_td.tensors import reshape
from dialects_td.values import Tensor
from lowering.packers import LEAST_PACKED
from pyir.passes.cleanup import cleanup
from pyir.passes.weights_only import WeightsOnly


def fold_affine(module: ir.Module) -> None:
    """Rewrite `(conv(x, w) + b) * s + t` as `conv(x, w * s) + (b * s + t)`.

    A large filter keeps its scale apart, so that it can be packed without any other weight.
    `conv(x, v) + conv(x, w)` becomes `conv(x, v + w)`, if one window holds the other.
    """
    folder = _Folder(WeightsOnly(module))
    rules: dict[type[Op], Any] = dict.fromkeys([AddOp, SubtractOp, MultiplyOp], folder.fold)
    apply_rules(module, analyse(module, IRBuilder()), rules)
    cleanup(module)


def _has_one_use(x: Tensor) -> bool:
    return len(structure.users(x.ir)) == 1


class _Affine(NamedTuple):
    """`conv * scale + bias`."""

    conv: Convolution
    scale: Tensor | None
    bias: Tensor | None


class _Folder:
    def __init__(self, weights_only: WeightsOnly) -> None:
        self.weights_only = weights_only

    def fold(self, op: AddOp | SubtractOp | MultiplyOp) -> Tensor | None:
        if (sides := self._sides(op)) is None:
            return self._join(op) if isinstance(op, AddOp) else None
        if (found := self._affine(sides[0])) is None:
            return None
        (conv, scale, bias), term = found, reshape(sides[1], [sides[1].size])
        if isinstance(op, MultiplyOp):
            scale = self._weight(term if scale is None else scale * term)
            bias = None if bias is None else bias * term
        else:
            bias = _sum(bias, -term if isinstance(op, SubtractOp) else term)
        # A copy, since the old result stays a user of the old convolution until it is swept.
        if scale is not None and provably(conv.filter.size >= LEAST_PACKED):
            return self._biased(conv.rebuild() * scale, bias)
        return self._biased(conv.rebuild(filter=self._weight(_scaled(conv.filter, scale))), bias)

    def _join(self, op: AddOp) -> Tensor | None:
        if (a := self._affine(op.x)) is None or (b := self._affine(op.y)) is None:
            return None
        for inner, outer in ((a, b), (b, a)):
            if (corner := _corner(inner.conv, outer.conv)) is not None:
                small, large = (_scaled(x.conv.filter, x.scale) for x in (inner, outer))
                filter = prim.update_slice(large, small, corner, (1,) * large.rank, accumulate=True)
                joined = outer.conv.rebuild(filter=self._weight(filter))
                return self._biased(joined, _sum(a.bias, b.bias))
        return None

    def _biased(self, x: Tensor, bias: Tensor | None) -> Tensor:
        return x if bias is None else x + self._weight(bias)

    def _weight(self, x: Tensor) -> Tensor:
        self.weights_only.add(x)
        return x

    def _sides(self, op: AddOp | SubtractOp | MultiplyOp) -> tuple[Tensor, Tensor] | None:
        """The image, and the weight that has an entry for each of its channels or one for all."""
        choices = [(op.x, op.y)] if isinstance(op, SubtractOp) else [(op.x, op.y), (op.y, op.x)]
        for image, term in choices:
            is_per_channel = all(provably(extent == 1) for extent in term.shape[:-1])
            if (
                term in self.weights_only
                and is_per_channel
                and provably_same(image.shape, op.out.shape)
            ):
                return image, term
        return None

    def _affine(self, x: Tensor) -> _Affine | None:
        x, bias = self._peeled(x, AddOp)
        x, scale = self._peeled(x, MultiplyOp)
        conv = defining_op(x, Convolution)
        is_foldable = conv is not None and _has_one_use(x) and conv.filter in self.weights_only
        return _Affine(conv, scale, bias) if conv and is_foldable else None

    def _peeled(self, x: Tensor, kind: type[AddOp | MultiplyOp]) -> tuple[Tensor, Tensor | None]:
        op = defining_op(x, kind)
        return (op and _has_one_use(x) and self._sides(op)) or (x, None)


def _scaled(filter: Tensor, scale: Tensor | None) -> Tensor:
    return filter if scale is None else filter * scale


def _sum(a: Tensor | None, b: Tensor | None) -> Tensor | None:
    return b if a is None else a if b is None else a + b


def _corner(inner: Convolution, outer: Convolution) -> Shape | None:
    """Where in the filter of `outer` that of `inner` would read the same pixels as it does."""
    (image, low, _), (other, outer_low, _) = unpadded(inner.x), unpadded(outer.x)
    kinds = {(type(x), x.strides, x.out.shape, x.filter.shape[2:]) for x in (inner, outer)}
    if len(kinds) > 1 or image.ir != other.ir or {*inner.dilations, *outer.dilations} != {1}:
        return None
    batch, *before, channel = (a - b for a, b in zip(outer_low, low, strict=True))
    after = [outer.filter.shape[i] - inner.filter.shape[i] - before[i] for i in (0, 1)]
    fits = all(isinstance(n, int) and n >= 0 for n in (*before, *after)) and provably_same(
        (batch, channel), (0, 0)
    )
    return (*before, *[0] * (inner.filter.rank - 2)) if fits else None
