"""Integer tensors wrap around, but extents are simplified as if integers had no limit.

Sums and products are right modulo 2^64 either way. Every other function needs the true value of
its operands, so an operand that may have wrapped is made opaque first.
"""

import math
from weakref import WeakKeyDictionary

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Application, Atom, Extent, Monomial, Symbolic
from pyir.dialects_td.core.values import MOST_DEPTH, Dimension

# Shape arithmetic is taken not to wrap: up to this multiple of a product of distinct extents.
_MOST_SCALE = {dtypes.INT32: 2**7, dtypes.INT64: 2**23}
# What each repeat of an extent in a product counts for: in int64, squares fit and cubes may not.
_SCALE_OF_REPEAT = 2**12
# A bounded term of this size counts as one such product.
_UNIT = 2**23

_scales: WeakKeyDictionary[Atom, float] = WeakKeyDictionary()


def fits(extent: Extent, dtype: DType = dtypes.INT64) -> bool:
    """Whether `dtype` holds the value of `extent`."""
    (low, high), limits = extents.bounds(extent), np.iinfo(dtype)
    if limits.min <= low and high <= limits.max:
        return True
    if dtype == dtypes.INT64 and extents.as_atom(extent) is not None:
        return True
    return extents.depth(extent) <= MOST_DEPTH and _scale(extent) <= _MOST_SCALE.get(dtype, -1)


def exact(extent: Extent) -> Extent:
    """The element of an int64 tensor, in a form that any function may simplify."""
    return extent if isinstance(extent, int) or fits(extent) else extents.opaque(extent)


def stored(extent: Symbolic, dtype: DType) -> Extent | None:
    """What a tensor of `dtype` holds when `extent` is stored in it, or `None` if unknown."""
    if fits(extent, dtype):
        return extent
    if dtype != dtypes.INT64:
        return None
    # A loop's `i + 1` stays a sum, so that the length of `x[i : i + 1]` is known.
    is_offset = all(abs(k) <= _UNIT for k in extent.terms.values())
    return extent if is_offset and extent.bounds == extents.UNBOUNDED else extents.opaque(extent)


def less_than(a: Extent, b: Extent) -> Extent:
    return a < b if fits(b - a - 1) else extents.less_than(a, b)


def at_most(a: Extent, b: Extent) -> Extent:
    return a <= b if fits(b - a) else extents.less_than(b, a) == 0


def _scale(extent: Extent) -> float:
    return sum(abs(k) * _scale_of_product(atoms) for atoms, k in extents.terms(extent).items())


def _scale_of_product(atoms: Monomial) -> float:
    magnitudes = {atom: max(map(abs, atom.bounds)) for atom in atoms}
    factor = math.prod(magnitudes[atom] for atom in atoms if magnitudes[atom] < math.inf)
    unbounded = [atom for atom in atoms if magnitudes[atom] == math.inf]
    leaves = [leaf for atom in unbounded for leaf in extents.leaves(atom.extent)]
    factor *= _SCALE_OF_REPEAT ** (len(leaves) - len(set(leaves)))
    return factor * math.prod(map(_scale_of_atom, unbounded)) if unbounded else factor / _UNIT


def _scale_of_atom(atom: Atom) -> float:
    if not isinstance(atom, Application) or atom.kind == "opaque":
        return 1 if isinstance(atom, Dimension) else math.inf
    if atom not in _scales:
        _scales[atom] = max(1, *map(_scale, atom.operands))
    return _scales[atom]
