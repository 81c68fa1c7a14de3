"""A processor: its tile sizes follow from the width and the number of its vector registers."""

from collections.abc import Callable
from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.cpu import bfloat16, first_layer, sparse, tiles, winograd
from pyir.lowering.codegen.cpu.contraction import emit_contraction
from pyir.lowering.codegen.cpu.depthwise import emit_depthwise, padding_sums
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import Add, Additions, Machine
from pyir.lowering.codegen.positions import delinearise, last_long_axis
from pyir.lowering.core.structured import constant_of

# Each row of a tile keeps its address in a general-purpose register, and x86 has 16 of those.
_MOST_ROWS = 10
# A workgroup should do at least this many operations, to be worth another thread.
_LEAST_WORK = 1 << 15


@dataclass(frozen=True)
class Processor(Machine):
    bytes: int
    registers: int
    rounds_to_bfloat16: bool = False

    most_scalars = 20
    piece = 2048
    runs_chains = True

    @property
    def has_cheap_masks(self) -> bool:
        return self.bytes >= 64  # NEON has none, and those of AVX2 store slowly.

    @property
    def skips_zeros(self) -> bool:
        """It takes a load for each multiplication, and has been measured only on x86, in f32."""
        return self.bytes >= 32 and not self.rounds_to_bfloat16

    def lanes(self, element: ir.Type) -> int:
        return self.bytes // max(element.width // 8, 4)

    def tile_rows(self, vectors: int, most: int = _MOST_ROWS) -> int:
        """Rows of `vectors` accumulators that fit beside one row of the filter and a broadcast."""
        return min((self.registers - vectors - 1) // vectors, most)

    def panel_width(self, columns: Extent, element: ir.Type) -> int:
        """The width for which padding and loads waste the least time."""
        lanes = self.lanes(element)
        if not isinstance(columns, int):
            return 2 * lanes

        def time(vectors: int) -> float:
            rows, panels = self.tile_rows(vectors), -(-columns // (vectors * lanes))
            products, loads = rows * vectors, rows + vectors
            return panels * (max(products, loads) + loads / 4) / rows

        return lanes * min(range(1, self.registers // 8 + 1), key=time)

    def distribute(self, kernel: Kernel, shape: Shape, body: Callable[..., None]) -> None:
        last = last_long_axis(shape)

        def run(*indices: Extent) -> None:
            *outer, first, stop = indices
            zeros = [0] * len(shape)
            kernel.loop(first, stop, lambda i: body(*[*outer, i, *zeros][: len(shape)]))

        self.distribute_runs(kernel, (*shape[:last], extents.product(shape[last:])), run)

    def distribute_runs(self, kernel: Kernel, shape: Shape, body: Callable[..., None]) -> None:
        """Call `body(*outer, first, stop)` for runs along the last axis.

        Each workgroup takes one stretch of the row-major order. There may be any number of them.
        """
        count, outer, length = extents.product(shape), shape[:-1], shape[-1]
        kernel.workgroups = extents.clamp(kernel.work // _LEAST_WORK, 1, count)
        if provably(count == 0):
            return
        begin, end = _share(kernel, count)

        def row(number: Extent) -> None:
            indices = [kernel.name(i, extents.NONNEGATIVE) for i in delinearise(number, outer)]
            first = kernel.name(extents.maximum(begin - number * length, 0))
            body(*indices, first, kernel.name(extents.minimum(end - number * length, length)))

        if provably(extents.product(outer) == 1):
            row(0)
        else:
            kernel.loop(begin // length, extents.ceil_divide(end, length), row)

    def adapt(self, node: nodes.Convolution, add: Additions) -> nodes.Node:
        if is_first := first_layer.suits(node):
            node.image = _with_padding_last(node.image, add.node)
        if node.window and isinstance(node.image, nodes.Pad) and _pads_with_zero(node.image):
            node.padding, node.image = node.image, node.image.source
        is_sparse = sparse.suits(node, self)
        if winograd.pays_for(node, is_sparse):
            return winograd.convolution(node, self, add)
        if is_sparse:
            return sparse.product(node, self, add)
        is_strided = False
        if isinstance(node, nodes.Contraction):
            width = self.panel_width(node.shape[-1], node.element_type)
            node.filter = tiles.packed(node.filter, node.batch_rank, width, add.to_filter)
            if is_rounded := self.rounds_to_bfloat16 and bfloat16.suits(node):
                node.image = bfloat16.rounded(node.image, add.node)
                node.filter = bfloat16.paired(node.filter, add.to_filter)
            if node.padding and not is_first:
                node.zeros = add.node(nodes.Fill(node.image.shape[3:], node.image.element_type, 0))
            is_strided = node.zeros is None and not is_rounded
        elif node.padding:
            node.zeros = add.to_filter(padding_sums(node))
        node.orders = (nodes.Order.STRIDED if is_strided else nodes.Order.DENSE, nodes.Order.DENSE)
        return node

    def convolve(self, kernel: Kernel, node: nodes.Convolution) -> None:
        if first_layer.suits(node):
            first_layer.emit_first_layer(kernel, node, self)
        elif isinstance(node, nodes.Contraction):
            emit_contraction(kernel, node, self)
        else:
            emit_depthwise(kernel, node, self)


def _share(kernel: Kernel, count: Extent) -> tuple[Extent, Extent]:
    if provably(kernel.workgroups == 1):
        return 0, count
    number, total = kernel.workgroup("id"), kernel.workgroup("count")
    begin, end = (kernel(count) * i // total for i in (number, number + 1))
    return kernel.name(begin, extents.NONNEGATIVE), kernel.name(end, extents.NONNEGATIVE)


def _with_padding_last(image: nodes.Node, add: Add) -> nodes.Node:
    """Turn the transpose of a padded tensor into a padded transpose."""
    if not isinstance(image, nodes.Transpose) or not isinstance(pad := image.source, nodes.Pad):
        return image
    order = [image.axes.index(axis) for axis in range(len(image.axes))]
    shape, padded, low = (
        tuple(x[i] for i in order) for x in (pad.source.shape, pad.shape, pad.low)
    )
    source = add(nodes.Transpose(shape, image.element_type, pad.source, image.axes))
    return add(nodes.Pad(padded, image.element_type, source, low, pad.filler))


def _pads_with_zero(pad: nodes.Pad) -> bool:
    number = pad.filler.number
    is_zero = (constant_of(number) if isinstance(number, ir.Value) else number) == 0
    return is_zero and all(provably(pad.shape[axis] == pad.source.shape[axis]) for axis in (0, 3))
