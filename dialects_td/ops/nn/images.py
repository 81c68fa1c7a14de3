"""Paddle's layouts and paddings of images, in terms of the channels-last primitives."""

from typing import Literal, TypeAlias

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import require_rank, transpose
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.movement import PadOp
from pyir.dialects_td.primitives.windows import require_positive

Layout: TypeAlias = Literal["NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "NLC", "NC", "AnyLayout"]
PaddingAlgorithm: TypeAlias = Literal["EXPLICIT", "SAME", "VALID"]
Padding: TypeAlias = tuple[Shape, Shape]


def to_channels_last(x: Tensor, layout: str, rank: int = 4) -> Tensor:
    require_rank(x, "the image", rank)
    return x if layout.endswith("C") else transpose(x, (0, *range(2, rank), 1))


def from_channels_last(x: Tensor, layout: str) -> Tensor:
    return x if layout.endswith("C") else transpose(x, (0, x.rank - 1, *range(1, x.rank - 1)))


def padding_of(
    image: Shape, spans: Shape, strides: Shape, given: Shape, algorithm: str = "EXPLICIT"
) -> Padding:
    """The widths before and after the image, from Paddle's one or two for each axis."""
    rank = len(image)
    require_positive(strides, "strides", rank)
    if algorithm == "VALID":
        return (0,) * rank, (0,) * rank
    if algorithm == "SAME":
        totals = [
            extents.maximum((extents.ceil_divide(n, stride) - 1) * stride + span - n, 0)
            for n, stride, span in zip(image, strides, spans, strict=True)
        ]
        return tuple(n // 2 for n in totals), tuple(n - n // 2 for n in totals)
    if len(given) not in (rank, 2 * rank):
        raise IRError(f"paddings must have {rank} or {2 * rank} entries, not {len(given)}")
    return (given, given) if len(given) == rank else (given[::2], given[1::2])


def unpadded(x: Tensor) -> tuple[Tensor, Shape, Shape]:
    """The tensor that was padded with zeros to give `x`, and the widths before and after it."""
    pad = defining_op(x, PadOp)
    if pad is None or isinstance(pad.value, Tensor) or pad.value != 0:
        return x, (0,) * x.rank, (0,) * x.rank
    return pad.x, pad.low, pad.high


def crop_image(x: Tensor, start: Shape, size: Shape) -> Tensor:
    return prim.slice(x, (0, *start, 0), (x.shape[0], *size, x.shape[-1]), (1,) * x.rank)
