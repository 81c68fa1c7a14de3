"""NumPy's indexing, in Paddle's ops."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape, Symbolic, is_predicate, provably_same
from pyir.dialects_td.core.promotion import as_tensor, converted
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import broadcast_shapes, inverse, same_shape, transpose
from pyir.dialects_td.core.values import Tensor

_END = 2**63 - 1


class Updater:
    def __init__(self, x: Tensor) -> None:
        self.x = x

    def __getitem__(self, key: Any) -> "_Selection":
        return _Selection(self.x, key if isinstance(key, tuple) else (key,))


def _is_integer(entry: Any) -> bool:
    if isinstance(entry, Tensor):
        return entry.rank == 0 and entry.dtype.kind in "iu"
    return isinstance(entry, int | Symbolic) and not is_predicate(entry)


def _is_mask(entry: Any) -> bool:
    return isinstance(entry, Tensor) and entry.dtype == dtypes.BOOL


def _entry(entry: Any) -> Any:
    """One member of a key, with NumPy's integers as Python's, and arrays as tensors."""
    if isinstance(entry, slice):
        return slice(*map(_entry, (entry.start, entry.stop, entry.step)))
    if isinstance(entry, np.integer | int) and not isinstance(entry, bool):
        return max(-_END, min(int(entry), _END))
    if entry is None or entry is Ellipsis or _is_integer(entry):
        return entry
    if (index := as_tensor(entry)).is_float or (_is_mask(index) and not index.rank):
        raise IRError(f"an index must be integers, or a mask with an axis, not {index.type}")
    return index


def _entries(key: Sequence[Any], shape: Shape) -> list[Any]:
    """One slice, integer or tensor of integers for each axis, with `None` for a new one."""
    gaps = [i for i, entry in enumerate(key) if entry is Ellipsis]
    taken = sum(x.rank if _is_mask(x) else x is not None and x is not Ellipsis for x in key)
    if taken > len(shape) or len(gaps) > 1:
        raise IRError(f"too many indices for a tensor of rank {len(shape)}")
    place = gaps[0] if gaps else len(key)
    whole: list[Any] = [slice(None)] * (len(shape) - taken)
    entries: list[Any] = []
    for entry in [*key[:place], *whole, *key[place + 1 :]]:
        if _is_mask(entry):
            first = sum(earlier is not None for earlier in entries)
            same_shape(entry.shape, shape[first : first + entry.rank], "a mask and its axes")
            coordinates = pd.nonzero(entry)
            entries += (coordinates[:, axis] for axis in range(entry.rank))
        else:
            entries.append(entry)
    return entries


def _open_ends(step: Any, extent: Extent) -> tuple[Extent, Extent]:
    if isinstance(step, int):
        return (-1, -_END) if step < 0 else (0, _END)
    falls = (as_tensor(step) < 0).extent
    return -falls, extents.select(falls, -extent - 1, extent)


def _bound(bound: Any, extent: Extent) -> Any:
    """Paddle's slices take the extremes of int32 for open ends."""
    is_extreme = isinstance(bound, int) and abs(bound) in (2**31 - 1, 2**31)
    return extents.clamp(bound, -extent - 1, extent) if is_extreme else bound


class _Selection:
    """Slices and integers choose a window. Index tensors then choose within that."""

    def __init__(self, x: Tensor, key: tuple[Any, ...]) -> None:
        self.x = x
        given = list(map(_entry, key))
        entries = _entries(given, x.shape)
        # An ellipsis parts two indices even where it stands for no axis.
        places = [i for i, x in enumerate(given) if isinstance(x, Tensor) or _is_integer(x)]
        self.are_adjacent = not places or places[-1] - places[0] == len(places) - 1
        if any(isinstance(entry, Tensor) and entry.rank for entry in entries):
            entries = [as_tensor(entry) if _is_integer(entry) else entry for entry in entries]
            self.indices = {i: x for i, x in enumerate(entries) if isinstance(x, Tensor)}
        else:
            self.indices = {}
        basic = [slice(None) if i in self.indices else entry for i, entry in enumerate(entries)]
        kept = [entry for entry in basic if not _is_integer(entry)]
        self.new_axes = [axis for axis, entry in enumerate(kept) if entry is None]
        self.axes: list[int] = []
        self.dropped: list[int] = []
        self.bounds: tuple[list[Any], ...] = ([], [], [])
        for axis, entry in enumerate(entry for entry in basic if entry is not None):
            self._narrow(axis, entry)

    def _narrow(self, axis: int, entry: Any) -> None:
        if not isinstance(entry, slice):
            self.dropped.append(axis)
            triple = entry, _END if isinstance(entry, int) and entry in (-1, _END) else entry + 1, 1
        elif entry.start is entry.stop is entry.step is None:
            return
        else:
            step = 1 if entry.step is None else entry.step
            extent = self.x.shape[axis]
            first, last = _open_ends(step, extent)
            start, stop = _bound(entry.start, extent), _bound(entry.stop, extent)
            triple = first if start is None else start, last if stop is None else stop, step
        self.axes.append(axis)
        for entries, bound in zip(self.bounds, triple, strict=True):
            entries.append(bound)

    def _window(self) -> Tensor:
        x, unit = self.x, [isinstance(step, int) and step == 1 for step in self.bounds[2]]

        def chosen(wanted: bool) -> list[list[Any]]:
            lists = (*self.bounds, self.axes)
            return [[n for n, u in zip(ns, unit, strict=True) if u == wanted] for ns in lists]

        if not all(unit):
            x = pd.strided_slice(x, *chosen(False))
        if any(unit):
            starts, ends, _, axes = chosen(True)
            x = pd.slice(x, starts, ends, axes, [1] * len(axes), self.dropped)
        return pd.unsqueeze(x, self.new_axes) if self.new_axes else x

    def _coordinates(self) -> list[Tensor]:
        shape = broadcast_shapes(*(index.shape for index in self.indices.values()))
        wide = (index.astype(dtypes.INT64) for index in self.indices.values())
        return [
            index if provably_same(index.shape, shape) else pd.expand(index, shape)
            for index in wide
        ]

    def _orders(self, rank: int) -> tuple[list[int], list[int]]:
        """The window's axes with the indexed ones first, and where NumPy puts what they give."""
        axes, count = list(self.indices), max(index.rank for index in self.indices.values())
        before = axes[0] if self.are_adjacent else 0
        after = range(count + before, count + rank - len(axes))
        result = [*range(count, count + before), *range(count), *after]
        return [*axes, *(axis for axis in range(rank) if axis not in axes)], result

    def get(self) -> Tensor:
        window = self._window()
        if not self.indices:
            return window
        front, back = self._orders(window.rank)
        taken = pd.gather_nd(transpose(window, front), pd.stack(self._coordinates(), -1))
        return transpose(taken, back)

    def set(self, value: Any) -> Tensor:
        return self._update(value, accumulate=False)

    def add(self, value: Any) -> Tensor:
        """An index that repeats adds each time."""
        return self._update(value, accumulate=True)

    def _update(self, value: Any, accumulate: bool) -> Tensor:
        part = converted(value if isinstance(value, int) else as_tensor(value), self.x.dtype)
        if self.indices:
            window = self._window()
            front, back = self._orders(window.rank)
            part = pd.unsqueeze(part, [0] * (len(back) - part.rank))
            part = transpose(part, inverse(back))
            part = pd.index_put(transpose(window, front), self._coordinates(), part, accumulate)
            part = transpose(part, inverse(front))
        elif accumulate:
            part = self._window() + part
        if self.new_axes:
            part = pd.squeeze(pd.expand(part, self._window().shape), self.new_axes)
        if not self.axes:
            return pd.expand(part, self.x.shape)
        starts, ends, steps = self.bounds
        return pd.set_value_with_tensor(self.x, part, starts, ends, steps, self.axes, self.dropped)


def _at(x: Tensor) -> Any:
    """`x.at[key].set(y)` and `x.at[key].add(y)` give a tensor with that part changed."""
    return Updater(x)


def _get(x: Tensor, key: Any) -> Tensor:
    return Updater(x)[key].get()


MEMBERS: dict[str, Any] = {"at": property(_at), "__getitem__": _get}
