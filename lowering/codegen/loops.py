"""Kernels for elementwise work, reductions and scatters."""

from collections.abc import Callable

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.nodes import Order
from pyir.lowering.codegen.positions import Position, delinearise, last_long_axis
from pyir.lowering.codegen.transposes import TiledTranspose
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.math.elementary import bfloat16_bits


def _width(kernel: Kernel, count: Extent, registers: int = 1) -> int:
    """Lanes for a loop of `count` elements: a power of two, and no more than it needs."""
    width = kernel.machine.lanes(ir.F32Type.get())
    width *= registers if width > 1 else 1
    return min(width, 1 << max(count - 1, 0).bit_length()) if isinstance(count, int) else width


def _length(kernel: Kernel, count: Extent, number: Extent, piece: int) -> Extent:
    """How many of `count` elements are in one piece."""
    if piece == 1 or provably(count % piece == 0):
        return piece
    return kernel.name(extents.minimum(count - number * piece, piece), (0, piece))


def _vectorised(
    kernel: Kernel, shape: Shape, work: Extent, body: Callable[[Shape], None], split: int = 1
) -> None:
    """Call `body(indices)` over `shape`, with lanes along its last long axis.

    Threads take that axis in pieces, of which `split` make up the machine's grain.
    """
    piece = max(kernel.machine.grain // split, 1)
    axis = last_long_axis(shape)
    if kernel.rows is not None and axis <= len(kernel.rows.outer):
        kernel.distribute(shape, work, lambda *indices: body(indices))
        return
    if axis < 0:
        kernel.distribute((), work, lambda: body((0,) * len(shape)))
        return
    count, after = shape[axis], (0,) * (len(shape) - axis - 1)
    pieces = extents.ceil_divide(count, piece)

    def run(*indices: Extent) -> None:
        *before, number = indices
        length = count if provably(pieces == 1) else _length(kernel, count, number, piece)
        kernel.vector_loop(
            number * piece, length, _width(kernel, count), lambda i: body((*before, i, *after))
        )

    kernel.distribute((*shape[:axis], pieces), extents.minimum(count, piece) * work, run)


def _is_flat(kernel: Kernel) -> bool:
    """Whether every tensor is walked in the same order, so that the shape does not matter."""
    group = kernel.group
    for node in [group.root, *group.members]:
        if isinstance(node, nodes.Update | nodes.PaddedView):
            return False
        if isinstance(node, nodes.Map) and node.body.payload.uses_indices:
            return False
        if any(order != Order.LINEAR and possibly(x.size != 1) for x, order in node.reads()):
            return False
    return True


def emit_pointwise(kernel: Kernel) -> str:
    """Returns the kind of the kernel."""
    shape, cost = kernel.written.shape, kernel.group.cost
    if kernel.rows is None and _is_flat(kernel):
        size = (kernel.written.size,)
        _vectorised(
            kernel, size, cost, lambda i: kernel.finish(Position(delinearise(i[0], shape), i[0]))
        )
    elif kernel.rows is None and (tiled := TiledTranspose(kernel)).transposed:
        tiled.emit()
        return "transpose"
    else:
        _vectorised(kernel, shape, cost, lambda indices: kernel.finish(Position.at(indices, shape)))
    return "pointwise"


def emit_scatter(kernel: Kernel, scatter: nodes.Scatter) -> None:
    """Threads share out the columns, so that updates to one row happen in order."""
    (count, width), element, losses = scatter.part.shape, scatter.element_type, scatter.losses
    piece = max(kernel.machine.grain // 8, 1)

    def each_update(number: Extent, body: Callable[[Position, Extent], None]) -> None:
        length = _length(kernel, width, number, piece)

        def update(i: Extent) -> None:
            row = kernel.name(kernel.read(scatter.rows, i))

            def column(j: Extent) -> None:
                body(Position.at((i, j), scatter.part.shape), row * width + j)

            kernel.vector_loop(number * piece, length, _width(kernel, width), column)

        kernel.loop(0, count, update)

    def write(source: Position, target: Extent) -> None:
        new = kernel.scalar_at(scatter.part, source)
        if losses is not None:
            wide = losses.element_type
            before = _as_float(kernel.read(scatter, target), wide)
            term = _as_float(new, wide) + kernel.read(losses, target)
            new = _as_float(before + term, element)
            kernel.write(losses, target, sums.rounded_away(before, term, _as_float(new, wide)))
        elif scatter.combiner is not None:
            new = scalar.apply(scatter.combiner, new, kernel.read(scatter, target))
        kernel.write(scatter, target, new)

    def columns(number: Extent) -> None:
        if losses is not None:
            zero = scalar.constant(0, losses.element_type)
            each_update(number, lambda _, target: kernel.write(losses, target, zero))
        each_update(number, write)

    kernel.distribute(
        (extents.ceil_divide(width, piece),), count * piece * kernel.group.cost, columns
    )


def _as_float(x: Scalar, element: ir.Type) -> Scalar:
    if x.element == element:
        return x
    if isinstance(element, ir.BF16Type):
        return bfloat16_bits(x).convert("bitcast", element)
    return x.convert("extf" if element.width > x.element.width else "truncf", element)


class _Reduction:
    def __init__(self, kernel: Kernel, reduce: nodes.Reduce) -> None:
        self.kernel = kernel
        self.reduce = reduce
        self.loops = reduce.body.loops
        self.reduced = [loop for loop in range(len(self.loops)) if loop not in reduce.kept]
        self.run = sums.RUN if reduce.combiner == "arith.addf" else None
        self.work = extents.product(self.loops[i] for i in self.reduced) * (
            kernel.group.cost + reduce.body.payload.cost
        )

    def identity(self, type: ir.Type) -> Scalar:
        element = self.reduce.element_type
        return self.kernel.scalar(
            self.kernel.capture(self.reduce.identity, element), element
        ).broadcast(type)

    def combine(self, a: Scalar, b: Scalar) -> Scalar:
        return scalar.apply(self.reduce.combiner, a, b)

    def term(self, indices: dict[int, Extent]) -> Scalar:
        position = Position.at(tuple(indices[loop] for loop in range(len(self.loops))), self.loops)
        element = self.kernel.interpret(self.reduce.body, position)
        return self.kernel.scalar(element, self.reduce.element_type)

    def over(
        self,
        loops: list[int],
        outer: Shape,
        start: Scalar,
        add: Callable[[dict[int, Extent], Scalar], Scalar],
        terms: Extent = 1,
    ) -> Scalar:
        """Run `loops`, in which `add(indices, total)` adds so many terms."""

        def step(inner: Shape, total: Scalar) -> list[Scalar]:
            indices = zip([*self.reduce.kept, *loops], outer + inner, strict=True)
            return [add(dict(indices), total)]

        shape = tuple(self.loops[loop] for loop in loops)
        return sums.over(self.kernel, shape, self.run, step, [start], terms)[0]

    def across_lanes(self, outer: Shape) -> None:
        """Each lane has a result of its own."""
        start = self.identity(self.kernel.vector_of(self.reduce.element_type))
        total = self.over(
            self.reduced, outer, start, lambda at, total: self.combine(total, self.term(at))
        )
        self.kernel.finish(Position.at(outer, self.reduce.shape), total)

    def along_lanes(self, loop: int, *outer: Extent) -> None:
        """The lanes share one result, and are combined at the end."""
        kernel, element, count = self.kernel, self.reduce.element_type, self.loops[loop]
        width = _width(kernel, count, registers=2)

        def line(indices: dict[int, Extent], total: Scalar) -> Scalar:
            def step(i: Extent, total: Scalar) -> list[Scalar]:
                combined = self.combine(total, self.term(indices | {loop: i}))
                return [kernel.where_active(combined, total)]

            def run(first: Extent, end: Extent, total: Scalar) -> list[Scalar]:
                return kernel.vector_loop(first, end - first, width, step, [total])

            return sums.in_runs(kernel, count, self.run and self.run * width, run, [total])[0]

        start = self.identity(ir.VectorType.get([width], element) if width > 1 else element)
        others = [i for i in self.reduced if i != loop]
        total = self.over(others, outer, start, line, extents.ceil_divide(count, width))
        if width > 1:
            total = scalar.combine_lanes(self.reduce.combiner.removeprefix("arith."), total)
        kernel.finish(Position.at(outer, self.reduce.shape), total)


def emit_reduction(kernel: Kernel, reduce: nodes.Reduce) -> None:
    reduction = _Reduction(kernel, reduce)
    last = last_long_axis(reduction.loops)
    # A fold gathers along its result's last axis, though its last loops are the reduced ones.
    is_fold = reduce.body.gathered and possibly(reduce.size != 1)
    if last in reduction.reduced and not is_fold and _width(kernel, reduction.loops[last]) > 1:
        kernel.distribute(
            reduce.shape, reduction.work, lambda *outer: reduction.along_lanes(last, *outer)
        )
    else:
        _vectorised(kernel, reduce.shape, reduction.work, reduction.across_lanes, split=8)
