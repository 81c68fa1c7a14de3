"""Bitonic networks that sort the elements of a few vector registers. No element is NaN.

A stage compares one half of the registers with the other, so that every lane does work. Between
stages the elements move only as far as the next one needs, by one shuffle a register at most.
"""

from collections.abc import Sequence

from iree.compiler import ir
from iree.compiler.dialects import vector

from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar


def sort(vectors: Sequence[Scalar]) -> list[Scalar]:
    masks = []
    for level in range(1, _levels(vectors) + 1):
        masks += [2**level - 1, *_halving(level - 1)]
    return _run(vectors, masks)


def sort_bitonic(vectors: Sequence[Scalar]) -> list[Scalar]:
    """Sort elements that first rise and then fall."""
    return _run(vectors, _halving(_levels(vectors)))


def reverse(vectors: Sequence[Scalar]) -> list[Scalar]:
    places = range(2 ** _levels(vectors))
    return _rearranged(vectors, places, places[::-1])


def lower(a: Scalar, b: Scalar) -> Scalar:
    return _extremum("arith.minnumf", a, b)


def _extremum(name: str, a: Scalar, b: Scalar) -> Scalar:
    """With these flags it is one instruction."""
    return scalar.emit(name, a.type, a, b, fastmath=ir.Attribute.parse("#arith.fastmath<nnan,nsz>"))


def _levels(vectors: Sequence[Scalar]) -> int:
    return (len(vectors) * vectors[0].type.shape[0]).bit_length() - 1


def _halving(levels: int) -> list[int]:
    return [2**level for level in reversed(range(levels))]


def _run(vectors: Sequence[Scalar], masks: Sequence[int]) -> list[Scalar]:
    """In each stage, the element i meets `i ^ mask`."""
    levels, half = _levels(vectors), len(vectors) // 2
    layouts = _layouts(levels, masks)
    held = layouts[0]
    for layout in layouts:
        moved = _rearranged(vectors, held, layout)
        pairs = list(zip(moved[:half], moved[half:], strict=True))
        vectors = [lower(a, b) for a, b in pairs]
        vectors += [_extremum("arith.maxnumf", a, b) for a, b in pairs]
        held = layout
    return _rearranged(vectors, held, range(2**levels))


def _layouts(levels: int, masks: Sequence[int]) -> list[list[int]]:
    """For each stage, the number of the element in each lane of each register.

    The highest bit of the mask tells the halves apart, and `bits` gives the others their places.
    They are planned from the end, so that one interleaving restores the order.
    """
    bits, parting = list(range(1, levels)), 0
    layouts = []
    for mask in reversed(masks):
        highest = mask.bit_length() - 1
        bits, parting = [parting if bit == highest else bit for bit in bits], highest
        lows = [0]
        for bit in bits:
            lows += [low + 2**bit for low in lows]
        layouts.append(lows + [low ^ mask for low in lows])
    return layouts[::-1]


def _rearranged(
    vectors: Sequence[Scalar], held: Sequence[int], wanted: Sequence[int]
) -> list[Scalar]:
    width, found = vectors[0].type.shape[0], []
    for start in range(0, len(wanted), width):
        places = [divmod(held.index(element), width) for element in wanted[start : start + width]]
        sources = sorted({register for register, _ in places})
        assert len(sources) <= 2
        lanes = [sources.index(register) * width + lane for register, lane in places]
        a, b = vectors[sources[0]], vectors[sources[-1]]
        is_whole = lanes == list(range(width))
        found.append(a if is_whole else Scalar(vector.shuffle(a.value, b.value, lanes)))
    return found
