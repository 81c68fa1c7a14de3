"""The ops that keep the best of many overlapping boxes."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

from pyir.dialects_td.algorithms.compaction import true_positions
from pyir.dialects_td.algorithms.nms import (
    best_of_each,
    greedy_nms,
    matrix_nms,
    take,
)
from pyir.dialects_td.algorithms.ordering import sorting_order
from pyir.dialects_td.algorithms.polygons import polygon_iou
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    common_dtype,
    flat,
    full,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    transpose,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.detection.anchors import image_numbers
from pyir.dialects_td.ops.detection.boxes import columns, corners, iou, require_columns, spans
from pyir.dialects_td.primitives.kernels import HasKernel

_MOST_GROWTH = math.log(1000 / 16)
_KERNEL_DTYPES = (dtypes.FLOAT32, dtypes.FLOAT64)


def _count_by_image(images: Tensor, batch: Extent) -> Tensor:
    ones = full(images.shape, 1, dtypes.INT32)
    return prim.scatter(full([batch], 0, dtypes.INT32), ones, [images], accumulate=True)


class SuppressOp(HasKernel, name="suppress", traits=[ForwardOnly]):
    """Which boxes to keep: up to `limit` in each group, which overlap no earlier kept one.

    `groups` rises, from 0 to below `group_count`. While `threshold` is above 0.5, each kept box
    multiplies it by `eta`. An overlap that is NaN suppresses, unless the op `ignores_nan`.
    """

    boxes: Tensor
    groups: Tensor
    group_count: Int
    threshold: float
    eta: float = 1.0
    limit: int = -1
    pixel: int = 0
    ignores_nan: bool = False
    out: Result[Tensor]

    def infer(self) -> Tensor:
        if self.boxes.dtype not in _KERNEL_DTYPES or self.groups.dtype != dtypes.INT64:
            found = f"{self.boxes.type} and {self.groups.type}"
            raise IRError(f"needs boxes of float32 or float64 and groups of int64, not {found}")
        require_rank(self.groups, "groups", 1)
        same_shape(self.boxes.shape, (self.groups.size, 4), "boxes and four corners for each")
        return Tensor(dtypes.BOOL, self.groups.shape)

    def decompose(self) -> Tensor:
        measure = partial(_overlap, pixel=self.pixel, ignores_nan=self.ignores_nan)
        how = self.threshold, self.eta, self.limit
        return greedy_nms(self.boxes, self.groups, self.group_count, measure, *how)


def _overlap(first: Tensor, second: Tensor, pixel: int, ignores_nan: bool) -> Tensor:
    overlap = iou(first, second, pixel)
    return where(overlap > 0, overlap, 0) if ignores_nan else overlap


def _kept_boxes(
    boxes: Tensor,
    groups: Tensor,
    group_count: Extent,
    threshold: float,
    eta: float = 1.0,
    limit: int = -1,
    pixel: int = 0,
    ignores_nan: bool = False,
) -> Tensor:
    """The positions of the boxes that `SuppressOp` keeps, in any dtype."""
    how = threshold, eta, limit
    if boxes.dtype in _KERNEL_DTYPES:
        is_kept = prim.suppress(boxes, groups, group_count, *how, pixel, ignores_nan)
    else:
        measure = partial(_overlap, pixel=pixel, ignores_nan=ignores_nan)
        is_kept = greedy_nms(boxes, groups, group_count, measure, *how)
    return true_positions(is_kept)


class NmsOp(PdOp, name="nms", traits=[ForwardOnly]):
    """The positions of the boxes that overlap no earlier kept box by more than `threshold`."""

    x: Tensor
    threshold: float = 1.0
    out: Result[Tensor]

    api_defaults: ClassVar = {"threshold": 0.3}

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 2)
        require_columns(self.x, "boxes")
        groups = full(self.x.shape[:1], 0, dtypes.INT64)
        # Boxes without area suppress nothing here.
        return _kept_boxes(self.x, groups, 1, self.threshold, ignores_nan=True)


@dataclass(frozen=True)
class Candidates:
    """A list of scored boxes. `rows` says where each is in the flat list of all boxes."""

    rows: Tensor
    scores: Tensor
    groups: Tensor
    batch: Extent
    classes: Extent

    @property
    def group_count(self) -> Extent:
        return self.batch * self.classes

    @property
    def images(self) -> Tensor:
        return self.groups // extents.maximum(self.classes, 1)

    def at(self, index: Tensor) -> Self:
        rows, scores, groups = (take(x, index) for x in (self.rows, self.scores, self.groups))
        return replace(self, rows=rows, scores=scores, groups=groups)

    def best_of_each_class(self, limit: int) -> Self:
        return self.at(best_of_each(self.scores, self.groups, self.group_count, limit))

    def best_of_each_image(self, limit: int) -> Self:
        return self.at(best_of_each(self.scores, self.images, self.batch, limit))


class Suppression(PdOp, traits=[ForwardOnly]):
    """Gives a row of class, score and corners for each detection, its box's number, and counts."""

    bboxes: Tensor
    scores: Tensor
    score_threshold: float
    nms_top_k: int
    keep_top_k: int
    out: Result[Tensor]
    index: Result[Tensor]

    def check_operands(self) -> Extent:
        """Return the number of images."""
        require_rank(self.scores, "scores", 3)
        batch, _, count = self.scores.shape
        self.check_boxes(batch, count)
        return batch

    def check_boxes(self, *leading: Extent) -> None:
        require_rank(self.bboxes, "bboxes", 3)
        wanted = (*leading, self.coordinates)
        same_shape(self.bboxes.shape, wanted, "bboxes and the corners of each scored box")

    @property
    def coordinates(self) -> int:
        """How many a box has. More than 4 are the x and the y of a polygon's corners."""
        count = self.bboxes.shape[2]
        return count if isinstance(count, int) and count in (8, 16, 24, 32) else 4

    def overlap(self, first: Tensor, second: Tensor, normalized: bool) -> Tensor:
        if self.coordinates == 4:
            return iou(first, second, pixel=int(not normalized))
        return polygon_iou(first, second)

    def infer(self) -> tuple[Tensor, Tensor, Tensor]:
        """Far cheaper than the decomposition, which a loop around the op would build many times."""
        counts = Tensor(dtypes.INT32, [self.check_operands()])
        out = Tensor(common_dtype(self.bboxes, self.scores), [None, 2 + self.coordinates])
        return out, Tensor(dtypes.INT32, [None, 1]), counts

    def boxes_of(self, found: Candidates) -> Tensor:
        count = extents.product(self.bboxes.shape[:2])
        return take(reshape(self.bboxes, [count, self.coordinates]), found.rows)

    def passing(self, background: int) -> Tensor:
        """The flat positions of the scores that count."""
        self.check_operands()
        labels = positions(self.scores.shape[1], 1, self.scores.rank)
        is_high = self.scores > self.score_threshold
        return true_positions(flat(is_high & labels.differs(background)))

    def with_shared_boxes(self, background: int) -> Candidates:
        """From scores by image, class and box."""
        batch, classes, count = self.scores.shape
        places = self.passing(background)
        count, per_image = extents.maximum(count, 1), extents.maximum(classes * count, 1)
        rows = places // per_image * count + places % count
        return Candidates(rows, take(flat(self.scores), places), places // count, batch, classes)

    def report(self, found: Candidates) -> tuple[Tensor, Tensor, Tensor]:
        labels = (found.groups - found.images * found.classes).astype(self.scores.dtype)
        table = [unsqueeze(labels, 1), unsqueeze(found.scores, 1), self.boxes_of(found)]
        index = unsqueeze(found.rows, 1).astype(dtypes.INT32)
        return pd.concat(table, 1), index, _count_by_image(found.images, found.batch)


class MulticlassNms3Op(Suppression, name="multiclass_nms3"):
    """Greedy suppression within each class, and then the best detections of each image."""

    rois_num: Tensor | None
    nms_threshold: float = 0.3
    normalized: bool = True
    nms_eta: float = 1.0
    background_label: int = 0
    nms_rois_num: Result[Tensor]

    def check_operands(self) -> Extent:
        if self.scores.rank != 2:
            return super().check_operands()
        if self.rois_num is None:
            raise Unsupported("scores of rank 2 need rois_num; a LoD is not supported")
        self.check_boxes(*self.scores.shape)
        return self.rois_num.size

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        are_shared = self.scores.rank != 2
        found = self.with_shared_boxes(self.background_label) if are_shared else self._by_class()
        found = found.best_of_each_class(self.nms_top_k)
        listed = self.boxes_of(found), found.groups, found.group_count
        how = self.nms_threshold, self.nms_eta, self.keep_top_k
        if self.coordinates == 4:
            found = found.at(_kept_boxes(*listed, *how, pixel=int(not self.normalized)))
        else:
            found = found.at(true_positions(greedy_nms(*listed, polygon_iou, *how)))
        if self.keep_top_k >= 0:
            found = found.best_of_each_image(self.keep_top_k)
        keys = found.groups if are_shared else found.groups * self.scores.size + found.rows
        return self.report(found.at(sorting_order(keys, 0, descending=False)))

    def _by_class(self) -> Candidates:
        """From scores by region and class, where each class has a box of its own."""
        regions, classes = self.scores.shape
        places = self.passing(self.background_label)
        width = extents.maximum(classes, 1)
        images = take(image_numbers(self.rois_num, regions), places // width)
        scores = take(flat(self.scores), places)
        groups = images * classes + places % width
        return Candidates(places, scores, groups, self.check_operands(), classes)


class MatrixNmsOp(Suppression, name="matrix_nms"):
    """Lowers each score by the box's overlap with better ones, and keeps the best of each image."""

    post_threshold: float = 0.0
    use_gaussian: bool = False
    gaussian_sigma: float = 2.0
    background_label: int = 0
    normalized: bool = True
    roisnum: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        found = self.with_shared_boxes(self.background_label).best_of_each_class(self.nms_top_k)
        measure = partial(self.overlap, normalized=self.normalized)
        sigma = self.gaussian_sigma if self.use_gaussian else None
        decay = matrix_nms(self.boxes_of(found), found.groups, found.group_count, measure, sigma)
        found = replace(found, scores=found.scores * decay)
        found = found.at(true_positions(found.scores > self.post_threshold))
        return self.report(found.best_of_each_image(self.keep_top_k))


class GenerateProposalsOp(PdOp, name="generate_proposals", traits=[ForwardOnly]):
    """The regions that a proposal network suggests. An image without any gets one of zeros."""

    scores: Tensor
    bbox_deltas: Tensor
    im_shape: Tensor
    anchors: Tensor
    variances: Tensor
    pre_nms_top_n: int
    post_nms_top_n: int
    nms_thresh: float
    min_size: float
    eta: float
    pixel_offset: bool = True
    rpn_rois: Result[Tensor]
    rpn_roi_probs: Result[Tensor]
    rpn_rois_num: Result[Tensor]

    api_defaults: ClassVar = {
        "pre_nms_top_n": 6000,
        "post_nms_top_n": 1000,
        "nms_thresh": 0.5,
        "min_size": 0.1,
        "eta": 1.0,
        "pixel_offset": False,
    }

    def infer(self) -> tuple[Tensor, Tensor, Tensor]:
        for name, rank in [("scores", 4), ("bbox_deltas", 4), ("im_shape", 2)]:
            require_rank(getattr(self, name), name, rank)
        dtype = common_dtype(self.scores, self.bbox_deltas)
        counts = Tensor(dtypes.INT32, self.scores.shape[:1])
        return Tensor(dtype, [None, 4]), Tensor(dtype, [None, 1]), counts

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        batch, count = self.scores.shape[0], extents.product(self.scores.shape[1:])
        scores = reshape(transpose(self.scores, (0, 2, 3, 1)), [batch, count])
        best = extents.minimum(count, self.pre_nms_top_n) if self.pre_nms_top_n > 0 else count
        scores, order = pd.topk(scores, best)
        boxes, is_valid = self._decode(order, count)
        is_filler = positions(best).equals(0) & ~reduce(is_valid, "max", [1])
        places = true_positions(flat(is_valid | is_filler))
        boxes = reshape(where(unsqueeze(is_valid, 2), boxes, 0), [batch * best, 4])
        images = flat(broadcast_to(positions(batch, 0, 2), [batch, best]))
        if self.nms_thresh > 0:
            kept = _kept_boxes(
                take(boxes, places),
                take(images, places),
                batch,
                self.nms_thresh,
                self.eta,
                self.post_nms_top_n or -1,
                pixel=int(self.pixel_offset),
            )
            places = take(places, kept)
        scores = unsqueeze(take(flat(where(is_valid, scores, 0)), places), 1)
        return take(boxes, places), scores, _count_by_image(take(images, places), batch)

    def _decode(self, order: Tensor, count: Extent) -> tuple[Tensor, Tensor]:
        """The boxes at the chosen anchors, and whether each is large enough and in its image."""
        batch = order.shape[0]
        anchors, variances = (
            take(reshape(x, [count, 4]), order) for x in (self.anchors, self.variances)
        )
        deltas = reshape(transpose(self.bbox_deltas, (0, 2, 3, 1)), [batch, count, 4])
        deltas = prim.gather(deltas, [positions(batch, 0, 2), order]) * variances
        dx, dy, dw, dh = columns(deltas, "bbox_deltas")
        across, down = spans(anchors, "anchors", int(self.pixel_offset))
        height, width = (reshape(self.im_shape[:, i], [batch, 1]) for i in (0, 1))
        across = across.moved(dx, dw.minimum(_MOST_GROWTH)).clipped(width)
        down = down.moved(dy, dh.minimum(_MOST_GROWTH)).clipped(height)
        is_valid = across.length.minimum(down.length) >= max(self.min_size, 1)
        if self.pixel_offset:
            is_valid &= (across.centre <= width) & (down.centre <= height)
        return corners(across, down), is_valid
