"""Boxes: their geometry, and how detectors encode them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import possibly
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    narrow,
    positions,
    require_length,
    require_rank,
    reshape,
    same_shape,
    transpose,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor, scalar


@dataclass(frozen=True)
class Span:
    """Boxes along one axis. `pixel` is 1 where both ends count as a pixel of the box, or else 0."""

    low: Tensor
    high: Tensor
    pixel: int = 0

    @classmethod
    def around(cls, centre: Tensor, length: Tensor, pixel: int = 0) -> Self:
        return cls(centre - length / 2, centre + length / 2 - pixel, pixel)

    @property
    def length(self) -> Tensor:
        return self.high - self.low + self.pixel

    @property
    def centre(self) -> Tensor:
        return self.low + self.length / 2

    def moved(self, shift: Tensor, growth: Tensor) -> Self:
        """`shift` is a fraction of the length, and `growth` the logarithm of a factor."""
        length = self.length
        return self.around(shift * length + self.centre, pd.exp(growth) * length, self.pixel)

    def clipped(self, image_length: Tensor) -> Self:
        last = image_length - self.pixel
        low, high = (end.minimum(last).maximum(0) for end in (self.low, self.high))
        return type(self)(low, high, self.pixel)


def require_columns(x: Tensor, name: str, count: int = 4) -> None:
    message = f"the last extent of {name} must be "
    require(x.shape[-1] == count if x.rank else 0, message, count, ", but its shape is ", x.shape)


def columns(x: Tensor, name: str, count: int = 4) -> list[Tensor]:
    """The slices of `x` along its last axis."""
    require_columns(x, name, count)
    return [reshape(narrow(x, x.rank - 1, i, 1), x.shape[:-1]) for i in range(count)]


def spans(boxes: Tensor, name: str, pixel: int = 0) -> tuple[Span, Span]:
    """The horizontal and the vertical span of boxes given as x1, y1, x2, y2."""
    left, top, right, bottom = columns(boxes, name)
    return Span(left, right, pixel), Span(top, bottom, pixel)


def corners(across: Span, down: Span) -> Tensor:
    return pd.stack([across.low, down.low, across.high, down.high], -1)


def iou(first: Tensor, second: Tensor, pixel: int) -> Tensor:
    """The intersection over the union."""
    return span_iou(spans(first, "boxes", pixel), spans(second, "boxes", pixel))


def span_iou(first: Sequence[Span], second: Sequence[Span]) -> Tensor:
    (ax, ay), (bx, by), pixel = first, second, first[0].pixel
    x, y = (
        Span(a.low.maximum(b.low), a.high.minimum(b.high), pixel) for a, b in [(ax, bx), (ay, by)]
    )
    shared = x.length * y.length
    union = ax.length * ay.length + bx.length * by.length - shared
    return where((x.high < x.low) | (y.high < y.low), 0, shared / union)


class BoxCoderOp(PdOp, name="box_coder", traits=[ForwardOnly]):
    """Turns boxes into their offsets from prior boxes, or such offsets into boxes."""

    prior_box: Tensor
    prior_box_var: Tensor | None
    target_box: Tensor
    code_type: Literal["encode_center_size", "decode_center_size"] = "encode_center_size"
    box_normalized: bool = True
    axis: int = 0
    variance: tuple[float, ...] = ()
    output_box: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.prior_box, "prior_box", 2)
        return self._encode() if self.code_type == "encode_center_size" else self._decode()

    def _encode(self) -> Tensor:
        require_rank(self.target_box, "target_box", 2)
        pixel = int(not self.box_normalized)
        targets = spans(unsqueeze(self.target_box, 1), "target_box", pixel)
        pairs = list(zip(targets, spans(self.prior_box, "prior_box", pixel), strict=True))
        shifts = [((x.low + x.high) / 2 - prior.centre) / prior.length for x, prior in pairs]
        growths = [pd.log(abs(x.length / prior.length)) for x, prior in pairs]
        return pd.stack(shifts + growths, -1) / self._variances()

    def _decode(self) -> Tensor:
        require_rank(self.target_box, "target_box", 3)
        if self.axis not in (0, 1):
            raise IRError(f"axis must be 0 or 1, not {self.axis}")
        count = self.target_box.shape[1 - self.axis]
        same(count, self.prior_box.shape[0], "target_box does not match the number of prior boxes")
        priors, variances = (
            unsqueeze(reshape(x, [count, 4]), self.axis) if x.rank == 2 else x
            for x in (self.prior_box, self._variances())
        )
        across, down = spans(priors, "prior_box", int(not self.box_normalized))
        dx, dy, dw, dh = columns(self.target_box * variances, "target_box")
        return corners(across.moved(dx, dw), down.moved(dy, dh))

    def _variances(self) -> Tensor:
        if self.prior_box_var is not None:
            require(int(not self.variance), "give either prior_box_var or variance, not both")
            same_shape(self.prior_box_var.shape, self.prior_box.shape, "the priors and variances")
            return self.prior_box_var
        if not self.variance:
            return scalar(1, self.prior_box.dtype)
        require_length(self.variance, "variance", 4)
        return pd.assign_value([4], self.prior_box.dtype, self.variance)


class BoxClipOp(PdOp, name="box_clip", traits=[ForwardOnly]):
    """Limits boxes to their image, whose height, width and scale are a row of `im_info`."""

    input: Tensor
    im_info: Tensor
    output: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.input, "input", 2, 3)
        require_rank(self.im_info, "im_info", 2)
        images = self.im_info.shape[0]
        is_matched = extents.equal(images, self.input.shape[0] if self.input.rank == 3 else 1)
        message = "boxes that a LoD shares out among images are not supported"
        if not possibly(is_valid := extents.any_of(is_matched, extents.equal(images, 1))):
            raise Unsupported(message)
        require(is_valid, message)
        info = unsqueeze(self.im_info, 1) if self.input.rank == 3 else self.im_info
        *sides, scale = columns(info, "im_info", 3)
        height, width = (pd.floor(side / scale + 0.5) for side in sides)
        across, down = spans(self.input, "input", pixel=1)
        return reshape(corners(across.clipped(width), down.clipped(height)), self.input.shape)


class YoloBoxOp(PdOp, name="yolo_box", traits=[ForwardOnly]):
    """The boxes and class scores of a YOLOv3 head. Both are zero where the confidence is low."""

    x: Tensor
    img_size: Tensor
    anchors: tuple[int, ...] = ()
    class_num: int = 1
    conf_thresh: float = 0.01
    downsample_ratio: int = 32
    clip_bbox: bool = True
    scale_x_y: float = 1.0
    iou_aware: bool = False
    iou_aware_factor: float = 0.5
    boxes: Result[Tensor]
    scores: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        require_rank(self.x, "x", 4)
        batch, channels, height, width = self.x.shape
        count, is_odd = divmod(len(self.anchors), 2)
        require(int(count > 0 and not is_odd), "anchors must be pairs of a width and a height")
        first, fields = count * self.iou_aware, 5 + self.class_num
        wanted = first + count * fields
        same(channels, wanted, "x must have ", wanted, " channels for these anchors and classes")
        same_shape(self.img_size.shape, (batch, 2), "img_size and a pair for each image")

        head = reshape(
            narrow(self.x, 1, first, count * fields), [batch, count, fields, height, width]
        )
        confidence = pd.sigmoid(head[:, :, 4])
        if self.iou_aware:
            quality, weight = pd.sigmoid(narrow(self.x, 1, 0, count)), self.iou_aware_factor
            confidence = confidence ** (1 - weight) * quality**weight
        confidence = unsqueeze(confidence, 4)
        boxes = corners(self._span(head, 0), self._span(head, 1))
        scores = confidence * pd.sigmoid(transpose(head[:, :, 5:], (0, 1, 3, 4, 2)))
        boxes, scores = (
            reshape(
                where(confidence < self.conf_thresh, 0, x),
                [batch, count * height * width, x.shape[4]],
            )
            for x in (boxes, scores)
        )
        return boxes, scores

    def _span(self, head: Tensor, field: int) -> Span:
        """Field 0 is horizontal, and field 1 vertical."""
        dtype, cells = head.dtype, head.shape[4 - field]
        image = reshape(self.img_size[:, 1 - field], [head.shape[0], 1, 1, 1]).astype(dtype)
        anchors = pd.assign_value([len(self.anchors) // 2, 1, 1], dtype, self.anchors[field::2])
        within = pd.sigmoid(head[:, :, field]) * self.scale_x_y - (self.scale_x_y - 1) / 2
        centre = (positions(cells, 3 - field, 4).astype(dtype) + within) * image / cells
        length = pd.exp(head[:, :, 2 + field]) * anchors * image / (cells * self.downsample_ratio)
        span = Span.around(centre, length)
        return Span(span.low.maximum(0), span.high.minimum(image - 1)) if self.clip_bbox else span
