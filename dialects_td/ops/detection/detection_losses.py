"""The losses that detectors are trained with."""

from collections.abc import Sequence

from pyir.dialects_td.algorithms.ordering import first_position
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    check,
    common_dtype,
    flat,
    full,
    narrow,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    unsqueeze,
    where,
    widen,
    widen_floats,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.detection.boxes import Span, columns, span_iou

_SMALLEST_SIDE, _SMALLEST_SCORE = 1e-6, 1e-5


def _entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return pd.sigmoid_cross_entropy_with_logits(logits, broadcast_to(labels, logits.shape))


class YoloLossOp(PdOp, name="yolo_loss"):
    """The loss of a YOLOv3 head for each image, each cell's objectness, and each box's anchor.

    A box is its centre and its size, as shares of the image. One without area is padding. A cell
    that is ignored has the objectness -1, and a box that this head does not predict the anchor -1.
    """

    x: Tensor
    gt_box: Tensor
    gt_label: Tensor
    gt_score: Tensor | None
    anchors: tuple[int, ...] = ()
    anchor_mask: tuple[int, ...] = ()
    class_num: int = 1
    ignore_thresh: float = 0.7
    downsample_ratio: int = 32
    use_label_smooth: bool = True
    scale_x_y: float = 1.0
    loss: Result[Tensor]
    objectness_mask: Result[Tensor]
    gt_match_mask: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        head = self._head()
        batch, _, _, cells, _ = head.shape
        shape = (batch, self.gt_box.shape[1])
        box = columns(reshape(widen(self.gt_box), (*shape, self.gt_box.shape[2])), "gt_box")
        is_box = ~((box[2] < _SMALLEST_SIDE) | (box[3] < _SMALLEST_SIDE))
        fixed = [x.detach() for x in box]
        slots = where(is_box, self._slots(fixed[2], fixed[3], head), -1)
        is_own = slots >= 0
        # The other boxes get harmless numbers, so that no NaN reaches a gradient.
        box = [where(is_own, x, 0.5) for x in box]
        scores = full(shape, 1, head.dtype) if self.gt_score is None else widen(self.gt_score)
        scores = where(is_own, reshape(scores, shape), 0)

        inside = [(x * cells > -1) & (x * cells < cells) for x in box[:2]]
        check(inside[0] & inside[1], "the centre of a box must lie in the image")
        column, row = ((x * cells).astype(dtypes.INT64) for x in box[:2])
        image = positions(batch, 0, 2)
        cell = [unsqueeze(x, 2) for x in (image, slots, row, column)]
        found = prim.gather(head, [*cell[:2], positions(head.shape[2]), *cell[2:]])
        found = where(unsqueeze(is_own, 2), found, 0)
        costs = self._box_costs(found, box, slots, (column, row), head) + self._class_costs(found)

        # The boxes of other heads write to one spare cell at the end.
        blank = flat(where(self._ignored(head.detach(), fixed, is_box), scalar(-1, head.dtype), 0))
        places = ((image * head.shape[1] + slots) * cells + row) * cells + column
        marked = prim.scatter(
            prim.pad(blank, [0], [1]), scores, [where(is_own, places, blank.size)]
        )
        logits = head[:, :, 4]
        objectness = reshape(narrow(marked, 0, 0, blank.size), logits.shape)
        is_object = objectness > _SMALLEST_SCORE
        weights = where(is_object, objectness, (objectness > -0.5).astype(head.dtype))
        misses = _entropy(where(weights > 0, logits, 0), is_object.astype(head.dtype)) * weights
        loss = reduce(costs * scores, "sum", [1], False) + reduce(misses, "sum", [1, 2, 3], False)
        dtype = self.x.dtype
        return loss.astype(dtype), objectness.detach().astype(dtype), slots.astype(dtypes.INT32)

    def _head(self) -> Tensor:
        """x by image, anchor, field, row and column, once all operands are checked."""
        require_rank(self.x, "x", 4)
        require_rank(self.gt_box, "gt_box", 3)
        common_dtype(*(x for x in (self.x, self.gt_box, self.gt_score) if x is not None))
        count, is_odd = divmod(len(self.anchors), 2)
        require(int(count > 0 and not is_odd), "anchors must be pairs of a width and a height")
        are_listed = self.anchor_mask and set(self.anchor_mask) <= set(range(count))
        require(int(bool(are_listed)), "anchor_mask must list some of the anchors")
        least = min(self.class_num, self.downsample_ratio, *self.anchors)
        require(int(least > 0), "class_num, downsample_ratio and the anchors must be positive")
        batch, channels, height, width = self.x.shape
        cells = same(height, width, "x must be square")
        slots, fields = len(self.anchor_mask), 5 + self.class_num
        same(channels, slots * fields, "x has the wrong channels for these anchors and classes")
        batch = same(batch, self.gt_box.shape[0], "each image needs one row of boxes")
        for name in ("gt_label", "gt_score"):
            if (given := getattr(self, name)) is not None:
                same_shape(given.shape, self.gt_box.shape[:2], f"{name} and the boxes")
        return reshape(widen_floats(self.x), (batch, slots, fields, cells, cells))

    def _anchor_sides(self, chosen: Sequence[int], field: int, head: Tensor) -> Tensor:
        """The widths or the heights of some anchors, as shares of the image."""
        sides = pd.assign_value(
            [len(chosen)], head.dtype, [self.anchors[2 * i + field] for i in chosen]
        )
        return sides / (head.shape[3] * self.downsample_ratio)

    def _slots(self, width: Tensor, height: Tensor, head: Tensor) -> Tensor:
        """Where in `anchor_mask` the anchor is that is most like each box, or -1."""
        every, mask = range(len(self.anchors) // 2), self.anchor_mask
        centre = scalar(0, head.dtype)
        boxes = [Span.around(centre, unsqueeze(side, 2)) for side in (width, height)]
        anchors = [Span.around(centre, self._anchor_sides(every, i, head)) for i in (0, 1)]
        best = reshape(first_position(span_iou(boxes, anchors), 2, "max"), width.shape)
        slots = [mask.index(i) if i in mask else -1 for i in every]
        return prim.gather(pd.assign_value([len(slots)], dtypes.INT64, slots), [best])

    def _ignored(self, head: Tensor, box: list[Tensor], is_box: Tensor) -> Tensor:
        """Which cells predict a box that overlaps a true one by more than `ignore_thresh`."""
        batch, slots, _, cells, _ = head.shape
        predicted, true = [], []
        for field in (0, 1):
            within = pd.sigmoid(head[:, :, field]) * self.scale_x_y - (self.scale_x_y - 1) / 2
            centre = (positions(cells, 3 - field, 4).astype(head.dtype) + within) / cells
            anchors = reshape(self._anchor_sides(self.anchor_mask, field, head), (slots, 1, 1))
            side = pd.exp(head[:, :, 2 + field]) * anchors
            shape = (batch, 1, slots * cells * cells)
            predicted.append(Span.around(reshape(centre, shape), reshape(side, shape)))
            true.append(Span.around(unsqueeze(box[field], 2), unsqueeze(box[2 + field], 2)))
        overlaps = unsqueeze(is_box, 2) & (span_iou(predicted, true) > self.ignore_thresh)
        return reduce(overlaps, "max", [1]) | (self.ignore_thresh < 0)

    def _box_costs(
        self, found: Tensor, box: list[Tensor], slots: Tensor, cell: Sequence[Tensor], head: Tensor
    ) -> Tensor:
        total = scalar(0, head.dtype)
        for field in (0, 1):
            within = box[field] * head.shape[3] - cell[field].astype(head.dtype)
            anchor = prim.gather(self._anchor_sides(self.anchor_mask, field, head), [slots])
            growth = pd.log(box[2 + field] / anchor)
            total = (
                total + _entropy(found[:, :, field], within) + abs(found[:, :, 2 + field] - growth)
            )
        return total * (2 - box[2] * box[3])

    def _class_costs(self, found: Tensor) -> Tensor:
        doubt = min(1 / self.class_num, 1 / 40) if self.use_label_smooth else 0
        labels = reshape(self.gt_label, (*found.shape[:2], 1)).astype(dtypes.INT64)
        wanted = where(
            labels.equals(positions(self.class_num)), scalar(1 - doubt, found.dtype), doubt
        )
        return reduce(_entropy(found[:, :, 5:], wanted), "sum", [2], keep=False)
