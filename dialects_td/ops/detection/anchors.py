"""The boxes from which detectors start, and their levels in a feature pyramid."""

import math
from typing import ClassVar

from pyir.dialects_td.algorithms.compaction import true_positions
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    full,
    positions,
    reduce,
    require_length,
    require_rank,
    reshape,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor, Vector, scalar


class PriorBoxOp(PdOp, name="prior_box", traits=[ForwardOnly]):
    """SSD's boxes around each pixel of `input`, as shares of `image`, and their variances."""

    input: Tensor
    image: Tensor
    min_sizes: tuple[float, ...]
    max_sizes: tuple[float, ...] = ()
    aspect_ratios: tuple[float, ...] = ()
    variances: tuple[float, ...] = (0.1, 0.1, 0.2, 0.2)
    flip: bool = True
    clip: bool = True
    step_w: float = 0.0
    step_h: float = 0.0
    offset: float = 0.5
    min_max_aspect_ratios_order: bool = False
    out: Result[Tensor]
    var: Result[Tensor]

    api_defaults: ClassVar = {"aspect_ratios": (1.0,), "flip": False, "clip": False}

    def decompose(self) -> tuple[Tensor, Tensor]:
        require_rank(self.input, "input", 4)
        require_rank(self.image, "image", 4)
        require_length(self.variances, "variances", 4)
        dtype, sizes = self.input.dtype, self._sizes()
        shape = (*self.input.shape[2:], len(sizes))
        lows, highs = [], []
        for i, (axis, step) in enumerate([(1, self.step_w), (0, self.step_h)]):
            whole = scalar(self.image.shape[2 + axis], dtype)
            stride = step if self.step_w and self.step_h else whole / shape[axis]
            centre = (positions(shape[axis], axis, 3).astype(dtype) + self.offset) * stride
            half = pd.assign_value([len(sizes)], dtype, [size[i] / 2 for size in sizes])
            lows.append(broadcast_to((centre - half) / whole, shape))
            highs.append(broadcast_to((centre + half) / whole, shape))
        boxes = pd.stack(lows + highs, 3)
        variances = broadcast_to(pd.assign_value([4], dtype, self.variances), boxes.shape)
        return pd.clip(boxes, 0, 1) if self.clip else boxes, variances

    def _sizes(self) -> list[tuple[float, float]]:
        """The width and the height of each box at a pixel."""
        given = (*self.min_sizes, *self.max_sizes, *self.aspect_ratios)
        require(int(all(n > 0 for n in given)), "sizes and aspect ratios must be positive")
        if self.max_sizes:
            require_length(self.max_sizes, "max_sizes", len(self.min_sizes))
        ratios = [1.0]
        for ratio in self.aspect_ratios:
            if all(abs(ratio - known) >= 1e-6 for known in ratios):
                ratios += [ratio, 1 / ratio] if self.flip else [ratio]
        sizes = []
        for i, side in enumerate(self.min_sizes):
            first, *others = ((side * math.sqrt(r), side / math.sqrt(r)) for r in ratios)
            large = [(math.sqrt(side * most),) * 2 for most in self.max_sizes[i : i + 1]]
            rest = large + others if self.min_max_aspect_ratios_order else others + large
            sizes += [first, *rest]
        return sizes


def image_numbers(counts: Tensor | None, total: extents.Extent) -> Tensor:
    """The image to which each of `total` boxes belongs, given how many each image has."""
    if counts is None:
        return full([total], 0, dtypes.INT64)
    require_rank(counts, "the numbers of boxes", 1)
    ends = pd.cumsum(counts.astype(dtypes.INT64))
    same(pd.sum(counts, dtype=dtypes.INT64).extent, total, "the numbers of boxes do not add up")
    return pd.sum(positions(total, 0, 2) >= ends, 1)


class DistributeFpnProposalsOp(PdOp, name="distribute_fpn_proposals", traits=[ForwardOnly]):
    """Sorts boxes into the levels of a pyramid by their size, and says how to restore the order."""

    fpn_rois: Tensor
    rois_num: Tensor | None
    min_level: int
    max_level: int
    refer_level: int
    refer_scale: int
    pixel_offset: bool = False
    multi_fpn_rois: Result[Vector]
    multi_level_rois_num: Result[Vector]
    restore_index: Result[Tensor]

    def decompose(self) -> tuple[list[Tensor], list[Tensor], Tensor]:
        require_rank(self.fpn_rois, "fpn_rois", 2)
        require(int(0 <= self.max_level - self.min_level < 64), "needs from 1 to 64 levels")
        total = self.fpn_rois.shape[0]
        boxes = reshape(self.fpn_rois, [total, 4])
        levels, images = self._levels(boxes), image_numbers(self.rois_num, total)
        batch = positions(1 if self.rois_num is None else self.rois_num.size, 0, 2)
        masks = [levels.equals(level) for level in range(self.min_level, self.max_level + 1)]
        members = list(map(true_positions, masks))
        counts = [pd.sum(images.equals(batch) & mask, 1, dtype=dtypes.INT32) for mask in masks]
        order = reshape(pd.concat(members), [total])
        restore = prim.scatter(full([total], 0, dtypes.INT64), positions(total), [order])
        groups = [prim.gather(boxes, [member]) for member in members]
        return groups, counts, unsqueeze(restore, 1).astype(dtypes.INT32)

    def _levels(self, boxes: Tensor) -> Tensor:
        sides = boxes[:, 2:] - boxes[:, :2]
        area = reduce(where(sides < 0, 0, sides + int(self.pixel_offset)), "prod", [1], keep=False)
        ratio = pd.sqrt(area) / self.refer_scale + 1e-6
        # Counting thresholds, unlike a logarithm, is exact at the powers of two.
        steps = range(self.min_level + 1, self.max_level + 1)
        passed = ((ratio >= 2.0 ** (n - self.refer_level)).astype(dtypes.INT64) for n in steps)
        return sum(passed, full(ratio.shape, self.min_level, dtypes.INT64))
