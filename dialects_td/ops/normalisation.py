"""Normalisation layers."""

from typing import Any, Literal

from iree.compiler import ir

from dialects_td import dtypes
from dialects_td.builder import same
from dialects_td.declaration import CustomVjp, PdOp, declare_in_place
from dialects_td.errors import IRError
from dialects_td.fields import Result
from dialects_td.registry import pd
from dialects_td.tensors import along, axis_of, full, mean, reshape, widen
from dialects_td.values import Tensor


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
    data_format: Literal["NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "NLC", "NC", "AnyLayout"] = "NCHW"
    use_global_stats: bool = False
    trainable_statistics: bool = False
    out: Result[Tensor]
    mean_out: Result[Tensor]
    variance_out: Result[Tensor]
    saved_mean: Result[Tensor]
    saved_variance: Result[Tensor]
    reserve_space: Result[Tensor]

    @classmethod
    def overwrites(cls, view: ir.OpView) -> dict[str, str]:
        return cls.in_place_map if _is_training(view) else {}

    def decompose(self) -> tuple[Tensor, ...]:
        x = widen(self.x)
        if x.rank < 2:
            raise IRError(f"x must have rank 2 or more, not {x.type}")
        axis = x.rank - 1 if self.data_format.endswith("C") else 1

        def per_channel(vector: Tensor) -> Tensor:
            same(vector.size, x.shape[axis], f"{vector.type} must have an entry for each channel")
            return along(vector.astype(x.dtype), axis, x.rank)

        running = [self.mean, self.variance]
        if _is_training(self):
            others = [i for i in range(x.rank) if i != axis]
            centre = mean(x, others)
            x = x - centre
            variance = mean(x * x, others)
            for i, measured in enumerate([centre, variance]):
                measured = reshape(pd.share_data(measured), running[i].shape).astype(
                    running[i].dtype
                )
                running[i] = running[i] * self.momentum + measured * (1 - self.momentum)
        else:
            centre, variance = map(per_channel, running)
            x = x - centre
        inverse = pd.rsqrt(variance + self.epsilon)
        out = x * (inverse if self.scale is None else inverse * per_channel(self.scale))
        out = out if self.bias is None else out + per_channel(self.bias)
        saved = (reshape(statistic, self.mean.shape) for statistic in (centre, inverse))
        return out.astype(self.x.dtype), *running, *saved, full((0,), 0, dtypes.UINT8)


declare_in_place(BatchNormOp, mean_out="mean", variance_out="variance")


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
        x = widen(self.x)
        first = axis_of(self.begin_norm_axis, x.rank)
        centre = mean(x, range(first, x.rank))
        centred = x - centre
        variance = mean(centred * centred, range(first, x.rank))
        out = centred * pd.rsqrt(variance + self.epsilon)
        if self.scale is not None:
            out = out * reshape(self.scale.astype(x.dtype), x.shape[first:])
        if self.bias is not None:
            out = out + reshape(self.bias.astype(x.dtype), x.shape[first:])
        statistics = (reshape(statistic, x.shape[:first]) for statistic in (centre, variance))
        return out.astype(self.x.dtype), *statistics
