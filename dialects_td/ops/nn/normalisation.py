"""Normalisation layers."""

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, ClassVar, NamedTuple

from iree.compiler import ir

from pyir.dialects_td.algorithms.scaling import inverse_root, scaled
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, PdOp, PrimOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import product
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    broadcast_to,
    flat,
    full,
    grouped,
    mean,
    reshape,
    same_shape,
    widen_floats,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.nn.images import Layout


def _channel_axis(x: Tensor, layout: str) -> int:
    if x.rank < 2:
        raise IRError(f"x must have rank 2 or more, not {x.type}")
    return x.rank - 1 if layout.endswith("C") else 1


def _spanning(entries: Tensor, x: Tensor, axes: Sequence[int]) -> Tensor:
    """`entries`, laid out over some axes of x, to broadcast along the others."""
    shape = [extent if axis in axes else 1 for axis, extent in enumerate(x.shape)]
    same(
        entries.size,
        product(shape),
        "the shape ",
        entries.shape,
        " must have ",
        product(shape),
        " entries",
    )
    return reshape(entries.astype(x.dtype), shape)


def _affine(x: Tensor, scale: Tensor | None, bias: Tensor | None, axes: Sequence[int]) -> Tensor:
    x = x if scale is None else x * _spanning(scale, x, axes)
    return x if bias is None else x + _spanning(bias, x, axes)


class _Statistics(NamedTuple):
    """`centred * factor` is normalised. `centred` was multiplied by `scale`, to stay in range."""

    centred: Tensor
    factor: Tensor
    scale: Tensor
    mean: Tensor
    variance: Tensor


def _measure(x: Tensor, axes: Sequence[int], epsilon: float) -> _Statistics:
    product, scale = scaled(x, axes, epsilon)
    centre = mean(product, axes)
    x = scale * x - centre  # A product that is used twice would be stored.
    variance = mean(x * x, axes)
    factor = inverse_root(variance, scale, epsilon)
    return _Statistics(x, factor, scale, centre / scale, variance / scale / scale)


class StandardiseOp(PrimOp, name="standardise"):
    """x less its mean along `axes`, over its deviation. That is 1 / (factor * scale)."""

    x: Tensor
    axes: tuple[int, ...]
    epsilon: float
    out: Result[Tensor]
    factor: Result[Tensor]
    scale: Result[Tensor]
    mean: Result[Tensor]
    variance: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        found = _measure(self.x, self.axes, self.epsilon)
        return found.centred * found.factor, *found[1:]

    def vjp(self, *cotangents: Tensor | None) -> Cotangents:
        """This needs `out` and two numbers a row. The decomposition's would keep far more."""
        dout, dfactor, _, dmean, dvariance = cotangents  # The scale is piecewise constant.
        x, out, axes = self.x, self.out, self.axes
        count = product(x.shape[axis] for axis in axes)

        def terms() -> Iterator[Tensor]:
            if dout is not None:
                across = dout - mean(dout, axes) - out * mean(dout * out, axes)
                yield across * self.factor * self.scale
            if dfactor is not None:
                yield out * (dfactor * self.factor / -count) * self.factor * self.scale
            if dmean is not None:
                yield broadcast_to(dmean / count, x.shape)
            if dvariance is not None:
                yield (x - self.mean) * (dvariance * 2 / count)

        return {"x": lambda: reduce(operator.add, found) if (found := list(terms())) else None}


def _is_training(op: Any) -> bool:
    return not (op.use_global_stats or (op.is_test and not op.trainable_statistics))


class BatchNormOp(PdOp, name="batch_norm", traits=[CustomVjp]):
    """Normalises each channel, by the given statistics or, in training, by the batch's own."""

    x: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor | None
    bias: Tensor | None
    is_test: bool = False
    momentum: float = 0.9
    epsilon: float = 1e-5
    data_format: Layout = "NCHW"
    use_global_stats: bool = False
    trainable_statistics: bool = False
    out: Result[Tensor]
    mean_out: Result[Tensor]
    variance_out: Result[Tensor]
    saved_mean: Result[Tensor]
    saved_variance: Result[Tensor]
    reserve_space: Result[Tensor]

    api_defaults: ClassVar = {"is_test": True}

    @classmethod
    def overwrites(cls, view: ir.OpView) -> dict[str, str]:
        return cls.in_place_map if _is_training(view) else {}

    def decompose(self) -> tuple[Tensor, ...]:
        x = widen_floats(self.x)
        axis = _channel_axis(x, self.data_format)
        running = [self.mean, self.variance]
        centre, variance = (_spanning(statistic, x, [axis]) for statistic in running)
        if _is_training(self):
            others = [i for i in range(x.rank) if i != axis]
            x, factor, scale, centre, variance = _measure(x, others, self.epsilon)
            inverse = factor * scale
            for i, measured in enumerate([centre, variance]):
                update = reshape(measured.detach(), running[i].shape).astype(running[i].dtype)
                running[i] = running[i] * self.momentum + update * (1 - self.momentum)
        else:
            x = x - centre
            factor = inverse = pd.rsqrt(variance + self.epsilon)
        out = _affine(x * _affine(factor, self.scale, None, [axis]), None, self.bias, [axis])
        saved = (reshape(statistic, self.mean.shape) for statistic in (centre, inverse))
        return out.astype(self.x.dtype), *running, *saved, full((0,), 0, dtypes.UINT8)


declare_in_place(BatchNormOp, mean_out="mean", variance_out="variance")
# On one device, there is nothing to synchronise.
_synchronised = declare_in_place(
    BatchNormOp, "sync_batch_norm_", mean_out="mean", variance_out="variance"
)
_synchronised.traits -= {CustomVjp}


class LayerNormOp(PdOp, name="layer_norm", traits=[CustomVjp]):
    """Normalises over the axes from `begin_norm_axis` on."""

    x: Tensor
    scale: Tensor | None
    bias: Tensor | None
    epsilon: float = 1e-5
    begin_norm_axis: int = 1
    out: Result[Tensor]
    mean: Result[Tensor]
    variance: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        x = widen_floats(self.x)
        first = axis_of(self.begin_norm_axis, x.rank)
        x, _, _, *statistics = prim.standardise(x, tuple(range(first, x.rank)), self.epsilon)
        out = _affine(x, self.scale, self.bias, range(first, x.rank))
        return out.astype(self.x.dtype), *(reshape(s, x.shape[:first]) for s in statistics)


class GroupNormOp(PdOp, name="group_norm", traits=[CustomVjp]):
    """Normalises each sample's channels, in groups."""

    x: Tensor
    scale: Tensor | None
    bias: Tensor | None
    epsilon: float = 1e-5
    groups: int = -1
    data_format: Layout = "NCHW"
    y: Result[Tensor]
    mean: Result[Tensor]
    variance: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        shape, axis = self.x.shape, _channel_axis(self.x, self.data_format)
        x = reshape(
            widen_floats(self.x), with_axis(shape, axis, *grouped(shape[axis], self.groups))
        )
        within = [i for i in range(1, x.rank) if i != axis]
        x, _, _, *statistics = prim.standardise(x, within, self.epsilon)
        y = reshape(_affine(x, self.scale, self.bias, [axis, axis + 1]), shape)
        return y.astype(self.x.dtype), *(reshape(s, (shape[0], self.groups)) for s in statistics)


class InstanceNormOp(PdOp, name="instance_norm", traits=[CustomVjp]):
    """Normalises each channel of each sample. `saved_variance` is the inverse deviation."""

    x: Tensor
    scale: Tensor | None
    bias: Tensor | None
    epsilon: float = 1e-5
    y: Result[Tensor]
    saved_mean: Result[Tensor]
    saved_variance: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        axis = _channel_axis(self.x, "NCHW")
        x, pixels = widen_floats(self.x), tuple(range(2, self.x.rank))
        x, factor, scale, centre, _ = prim.standardise(x, pixels, self.epsilon)
        y = _affine(x, self.scale, self.bias, [axis])
        return y.astype(self.x.dtype), flat(centre), flat(factor * scale)


class RmsNormOp(PdOp, name="rms_norm"):
    """Divides by the root of the mean square over the last axes, which have `normalized_shape`."""

    x: Tensor
    scale: Tensor | None
    normalized_shape: tuple[int, ...] = ()
    epsilon: float = 1e-5
    y: Result[Tensor]
    invvar: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, shape = widen_floats(self.x), self.normalized_shape or self.x.shape[-1:]
        first = x.rank - len(shape)
        same_shape(x.shape[first:], shape, "the last axes of x and normalized_shape")
        axes = range(first, x.rank)
        x, scale = scaled(x, axes, self.epsilon)
        factor = inverse_root(mean(x * x, axes), scale, self.epsilon)
        y = _affine(x * factor, self.scale, None, axes)
        return y.astype(self.x.dtype), reshape(factor * scale, x.shape[:first])


class AffineChannelOp(PdOp, name="affine_channel"):
    """Scales and shifts each channel."""

    x: Tensor
    scale: Tensor
    bias: Tensor
    data_layout: Layout = "AnyLayout"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        # Unlike the other layers, this one takes any layout but NCHW to have its channels last.
        axis = _channel_axis(self.x, "NCHW" if self.data_layout == "NCHW" else "NHWC")
        return _affine(self.x, self.scale, self.bias, [axis])


declare_in_place(AffineChannelOp)
