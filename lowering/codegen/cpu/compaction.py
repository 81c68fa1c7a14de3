"""Stream compaction: the places where a mask is true.

A long mask is cut into segments. One kernel counts in each, and so the next knows where to write.
"""

from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import NONNEGATIVE, Extent, possibly
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import MOST_THREADS, KernelCall, Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import delinearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create

_WORD = 64  # So many elements of the mask are read as the bits of one integer.
_LEAST_SEGMENT = 1 << 15


def _bits(kernel: Kernel, mask: Node, first: Extent) -> Scalar:
    with kernel.lanes(_WORD) as lane:
        flags = kernel.read(mask, first + lane)
    return Scalar(
        create("llvm.bitcast", [ir.IntegerType.get_signless(_WORD)], [flags.value]).result
    )


def _as_index(x: Scalar) -> Scalar:
    return x.convert("index_castui", ir.IndexType.get())


@dataclass(eq=False)
class TrueCounts(MachineOp):
    """For each segment but the last."""

    kind = "true_counts"
    takes_epilogue = False

    mask: Node
    words: Extent  # In a segment.

    def emit(self, kernel: Kernel) -> None:
        def add(word: Extent, total: Scalar) -> list[Scalar]:
            return [total + scalar.apply("math.ctpop", _bits(kernel, self.mask, word * _WORD))]

        def count(segment: Extent) -> None:
            first, zero = segment * self.words, kernel.splat(0, self.element_type)
            kernel.write(self, segment, kernel.loop(first, first + self.words, add, [zero])[0])

        kernel.distribute(self.shape, self.words * _WORD // 4, count)


@dataclass(eq=False)
class TruePlaces(MachineOp):
    """The last segment also takes what the others leave."""

    kind = "true_places"
    takes_epilogue = False

    mask: Node
    segments: Extent
    words: Extent
    counts: Node | None

    def _write(self, kernel: Kernel, row: Extent, place: Scalar) -> None:
        shape = self.mask.shape
        for axis, index in enumerate(delinearise(kernel.name(place, NONNEGATIVE), shape)):
            kernel.write(self, row * len(shape) + axis, index)

    def _rows_before(self, kernel: Kernel, segment: Extent) -> Scalar:
        if (counts := self.counts) is None:
            return kernel(0)

        def add(i: Extent, total: Scalar) -> list[Scalar]:
            return [total + _as_index(kernel.read(counts, i))]

        return kernel.loop(0, segment, add, [kernel(0)])[0]

    def emit(self, kernel: Kernel) -> None:
        rows, size = self.shape[0], self.mask.size

        def take_word(word: Extent, row: Scalar) -> list[Scalar]:
            def take_lowest(i: Extent, bits: Scalar) -> list[Scalar]:
                self._write(kernel, i, first + _as_index(scalar.apply("math.cttz", bits)))
                return [bits & (bits - 1)]

            first, bits = kernel(word * _WORD), _bits(kernel, self.mask, word * _WORD)
            end = scalar.minimum(row + _as_index(scalar.apply("math.ctpop", bits)), kernel(rows))
            kernel.loop(kernel.name(row), kernel.name(end), take_lowest, [bits])
            return [end]

        def take_one(place: Extent, row: Scalar) -> list[Scalar]:
            def take() -> list[Scalar]:
                self._write(kernel, kernel.name(row), kernel(place))
                return [row + 1]

            is_taken = kernel.read(self.mask, place) & (row < kernel(rows))
            return kernel.branch(is_taken, take, lambda: [row])

        def compact(segment: Extent) -> None:
            first, is_last = segment * self.words, extents.equal(segment, self.segments - 1)
            end = extents.select(is_last, size // _WORD, first + self.words)
            row = kernel.loop(first, end, take_word, [self._rows_before(kernel, segment)])
            kernel.loop(size - is_last * (size % _WORD), size, take_one, row)

        kernel.distribute((self.segments,), (self.words + 1) * _WORD * 2, compact)


def implement(machine: Machine, call: KernelCall) -> list[Node]:
    mask, (out,) = call.fields["mask"], call.results
    segments = extents.clamp(mask.size // _LEAST_SEGMENT, 1, MOST_THREADS)
    words, counts = mask.size // _WORD // segments, None
    if possibly(segments > 1):
        counts = call.add(TrueCounts((segments - 1,), out.element_type, mask, words))
    return [TruePlaces(out.shape, out.element_type, mask, segments, words, counts)]
