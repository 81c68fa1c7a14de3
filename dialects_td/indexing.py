"""NumPy's indexing, in Paddle's ops."""

from typing import Any

import numpy as np

from dialects_td import dtypes
from dialects_td.errors import IRError
from dialects_td.extents import Symbolic, provably_same
from dialects_td.promotion import as_tensor
from dialects_td.registry import pd
from dialects_td.tensors import broadcast_shapes, inverse, transpose
from dialects_td.values import Tensor

_END = 2**31 - 1  # How Paddle writes an open end.


class Updater:
    def __init__(self, x: Tensor) -> None:
        self.x = x

    def __getitem__(self, key: Any) -> "_Selection":
        return _Selection(self.x, key if isinstance(key, tuple) else (key,))


def _is_integer(entry: Any) -> bool:
    if isinstance(entry, Tensor):
        return entry.rank == 0 and entry.dtype.kind in "iu"
    return isinstance(entry, int | Symbolic) and not isinstance(entry, bool)


def _entries(key: tuple[Any, ...], rank: int) -> list[Any]:
    """One slice, integer or tensor of integers for each axis, with `None` for a new one."""
    entries: list[Any] = []
    for entry in key:
        if isinstance(entry, np.integer):
            entry = int(entry)
        if entry is None or entry is Ellipsis or isinstance(entry, slice) or _is_integer(entry):
            entries.append(entry)
        elif (index := as_tensor(entry)).dtype == dtypes.BOOL:
            coordinates = pd.nonzero(index)
            entries += (coordinates[:, axis] for axis in range(index.rank))
        elif index.is_float:
            raise IRError(f"an index must be an integer, not {index.type}")
        else:
            entries.append(index)
    gaps = [i for i, entry in enumerate(entries) if entry is Ellipsis]
    missing = rank - sum(entry is not None for entry in entries) + len(gaps)
    if missing < 0 or len(gaps) > 1:
        raise IRError(f"too many indices for a tensor of rank {rank}")
    place = gaps[0] if gaps else len(entries)
    return [*entries[:place], *[slice(None)] * missing, *entries[place + 1 :]]


class _Selection:
    """Slices and integers choose a window. Index tensors then choose within that."""

    def __init__(self, x: Tensor, key: tuple[Any, ...]) -> None:
        self.x = x
        entries = _entries(key, x.rank)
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
            triple = entry, _END if isinstance(entry, int) and entry == -1 else entry + 1, 1
        elif entry.start is entry.stop is entry.step is None:
            return
        else:
            step = 1 if entry.step is None else entry.step
            first, last = (-1, -_END) if isinstance(step, int) and step < 0 else (0, _END)
            start, stop = entry.start, entry.stop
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
        before = axes[0] if axes == list(range(axes[0], axes[-1] + 1)) else 0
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
        part = as_tensor(value).astype(self.x.dtype)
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
        return pd.set_value_with_tensor(self.x, part, *self.bounds, self.axes, self.dropped)
