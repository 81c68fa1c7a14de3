"""The kernel for greedy suppression. A thread takes a group of boxes.

It lists the boxes that it has kept, corner by corner, and compares the next with a vector of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import NONNEGATIVE, Extent
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.cpu.searching import partition_point
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import KernelCall, Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

_OVERLAP_COST = 20


def implement(machine: Machine, call: KernelCall) -> list[Node]:
    (result,), boxes = call.results, call.fields["boxes"]
    kept = call.add(nodes.Empty((4, boxes.shape[0]), boxes.element_type))
    lanes = machine.lanes(boxes.element_type)
    return [Suppress(result.shape, result.element_type, kept, lanes, **call.fields)]


def _iou(a: Sequence[Scalar], b: Sequence[Scalar], pixel: int) -> Scalar:
    def area(left: Scalar, top: Scalar, right: Scalar, bottom: Scalar) -> Scalar:
        return (right - left + pixel) * (bottom - top + pixel)

    left, top = map(scalar.maximum, a[:2], b[:2])
    right, bottom = map(scalar.minimum, a[2:], b[2:])
    shared = area(left, top, right, bottom)
    union = area(*a) + area(*b) - shared
    return scalar.select((right < left) | (bottom < top), 0, shared / union)


@dataclass(eq=False)
class Suppress(MachineOp):
    kind = "suppress"
    takes_epilogue = False

    kept: Node
    lanes: int
    boxes: Node
    groups: Node
    group_count: Extent
    threshold: float
    eta: float
    limit: int
    pixel: int
    ignores_nan: bool

    def emit(self, kernel: Kernel) -> None:
        boxes = self.size // extents.maximum(self.group_count, 1) + 1
        rivals = boxes if self.limit < 0 else extents.minimum(boxes, self.limit + 1)
        work = boxes * rivals * _OVERLAP_COST
        kernel.distribute((self.group_count,), work, partial(self._group, kernel))

    def _start(self, kernel: Kernel, group: Extent) -> Extent:
        number = kernel.scalar(group, self.groups.element_type)
        return partition_point(kernel, 0, self.size, lambda i: kernel.read(self.groups, i) < number)

    def _group(self, kernel: Kernel, group: Extent) -> None:
        start, end = self._start(kernel, group), self._start(kernel, group + 1)

        def visit(i: Extent, kept: Scalar, bar: Scalar) -> list[Scalar]:
            count = kernel.name(kept, NONNEGATIVE)
            box = [kernel.read(self.boxes, 4 * i + corner) for corner in range(4)]

            def keep() -> list[Scalar]:
                for corner, x in enumerate(box):
                    kernel.write(self.kept, corner * self.size + start + count, x)
                lowered = scalar.select(bar > 0.5, bar * self.eta, bar) if self.eta < 1 else bar
                return [kept + 1, lowered]

            (is_kept,) = kernel.branch(
                1 if self.limit < 0 else count < self.limit,
                lambda: [kept.equals(0) | self._is_clear(kernel, box, start, count, bar)],
                lambda: [kernel.splat(0, self.element_type)],
            )
            kernel.write(self, i, is_kept)
            return kernel.branch(is_kept, keep, lambda: [kept, bar])

        threshold = kernel.splat(self.threshold, self.boxes.element_type)
        kernel.loop(start, end, visit, [kernel(0), threshold])

    def _is_clear(
        self, kernel: Kernel, box: Sequence[Scalar], start: Extent, count: Extent, bar: Scalar
    ) -> Scalar:
        """Whether no overlap with a kept box is above the bar. One below 0 counts as 0."""

        def compare(i: Extent, hits: Scalar) -> list[Scalar]:
            rivals = [kernel.read(self.kept, corner * self.size + i) for corner in range(4)]
            overlap = kernel.where_active(_iou(box, rivals, self.pixel), 0)
            if self.ignores_nan:
                return [scalar.select(overlap > bar, 1, hits)]
            return [scalar.select(overlap <= bar, hits, 1)]

        with kernel.lanes(self.lanes):
            none = kernel.splat(0, kernel.vector_of(bar.type))
        (hits,) = kernel.vector_loop(start, count, self.lanes, compare, [none])
        return scalar.combine_lanes("addf", hits).equals(0) & (bar >= 0)
