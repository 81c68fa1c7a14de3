"""A processor, and which kernel it takes for each product and convolution."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from iree.compiler import ir

from pyir.dialects_td.algorithms.compaction import TruePlacesOp
from pyir.dialects_td.algorithms.scans import RecurrenceOp, ScanOp
from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly
from pyir.dialects_td.ops.detection.nms import SuppressOp
from pyir.dialects_td.primitives.sorting import MergeRunsOp, SortRunsOp
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.codegen.cpu import (
    compaction,
    contraction,
    depthwise,
    first_layer,
    scans,
    sorting,
    sparse,
    suppression,
    winograd,
)
from pyir.lowering.codegen.cpu.chunks import distribute_ranges
from pyir.lowering.codegen.cpu.registers import Registers
from pyir.lowering.codegen.machine import Add, GraphEditor, Machine
from pyir.lowering.codegen.nodes import Node, Window
from pyir.lowering.codegen.positions import last_long_axis
from pyir.lowering.core.structured import constant_of


class Processor(Machine):
    most_scalars = 20
    grain = 2048
    fuses_rows = True
    has_cheap_extents = True
    kernels: ClassVar = {
        RecurrenceOp: scans.implement_recurrence,
        ScanOp: scans.implement_scan,
        TruePlacesOp: compaction.implement,
        MergeRunsOp: sorting.merge_runs,
        SortRunsOp: sorting.sort_runs,
        SuppressOp: suppression.implement,
    }

    def __init__(self, bytes: int, registers: int, rounds_to_bfloat16: bool = False) -> None:
        self.registers = Registers(bytes, registers)
        self.rounds_to_bfloat16 = rounds_to_bfloat16
        self.has_cheap_masks = bytes >= 64  # NEON has none, and those of AVX2 store slowly.
        # That takes a load for each multiplication, and has been measured only on x86, in f32.
        self.skips_zeros = bytes >= 32 and not rounds_to_bfloat16

    def lanes(self, element: ir.Type) -> int:
        return self.registers.lanes(element)

    def distribute(
        self, kernel: KernelBuilder, shape: Shape, work: Extent, body: Callable[..., None]
    ) -> None:
        last = last_long_axis(shape)

        def run(*indices: Extent) -> None:
            *outer, first, stop = indices
            zeros = [0] * len(shape)
            kernel.loop(first, stop, lambda i: body(*[*outer, i, *zeros][: len(shape)]))

        merged = (*shape[:last], extents.product(shape[last:]))
        distribute_ranges(kernel, merged, extents.product(shape) * work, run)

    def contraction(self, node: nodes.Contraction, graph: GraphEditor) -> Node:
        is_first = first_layer.suits(node)
        image = _with_padding_last(node.lhs, graph.add) if is_first else node.lhs
        image, window = _fold_padding(image, node.window)
        node = replace(node, lhs=image, window=window)
        is_sparse = self.skips_zeros and sparse.suits(node, self.registers)
        if winograd.suits(node, is_sparse):
            return winograd.implement(node, self.registers, graph)
        if is_sparse:
            return sparse.implement(node, self.registers, graph)
        if is_first:
            return first_layer.implement(node, self.registers, graph)
        return contraction.implement(node, self.registers, graph, self.rounds_to_bfloat16)

    def depthwise(self, node: nodes.Depthwise, graph: GraphEditor) -> Node:
        image, window = _fold_padding(node.image, node.window)
        return depthwise.implement(replace(node, image=image, window=window), self.registers, graph)


def _with_padding_last(image: Node, add: Add) -> Node:
    """Turn the transpose of a padded tensor into a padded transpose."""
    if not isinstance(image, nodes.Transpose) or not isinstance(pad := image.source, nodes.Pad):
        return image
    order = [image.axes.index(axis) for axis in range(len(image.axes))]
    shape, padded, low = (
        tuple(x[i] for i in order) for x in (pad.source.shape, pad.shape, pad.low)
    )
    source = add(nodes.Transpose(shape, image.element_type, pad.source, image.axes))
    return add(nodes.Pad(padded, image.element_type, source, pad.filler, low))


def _fold_padding(image: Node, window: Window) -> tuple[Node, Window]:
    """Move zeros around an image into the window that slides over it."""
    if not window.sizes or not isinstance(image, nodes.Pad):
        return image, window
    filler = constant_of(image.filler) if isinstance(image.filler, ir.Value) else image.filler
    if filler != 0 or any(possibly(image.shape[i] != image.source.shape[i]) for i in (0, 3)):
        return image, window
    return image.source, replace(window, low=image.low[1:3], has_high=image.has_high[1:3])
