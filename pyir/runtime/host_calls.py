"""Serves the calls of compiled code to routines in Python. SciPy is loaded when one needs it."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from pyir.errors import ExecutionError, needing_packages
from pyir.runtime import blas_threads, transfers
from pyir.runtime.float_mode import keeping_subnormals
from pyir.runtime.signature import Array
from pyir.runtime.stacks import on_large_stack
from pyir.runtime.watch import Watch

_STOP, _DONE, _DECLINED = range(3)
# The elements of a matrix. Up to the first number LAPACK uses one thread and little stack by
# itself, and up to the second more threads cost more than they save.
_SMALL, _MEDIUM = 16 * 16, 192 * 192
_MANY, _CHUNK = 4, 512  # So many small matrices go to a routine together: at least, and at most.


@dataclass(frozen=True)
class _Call:
    """`tensors` has the dtype and the rank of each, and whether its last axis holds two parts."""

    routine: str
    settings: dict[str, Any]
    tensors: list[tuple[str, int, bool]]
    inputs: int
    place: str
    is_optional: bool
    may_stop: bool

    def arrays(self, words: Iterable[int]) -> list[Array]:
        """The words are the address and then the shape of each tensor."""
        found, rest = [], iter(words)
        for name, rank, is_paired in self.tensors:
            address, *shape = itertools.islice(rest, 1 + rank)
            dtype = _dtype(name, is_paired)
            found.append(transfers.view(address, shape[:-1] if is_paired else shape, dtype))
        return found


@cache
def _dtype(name: str, is_paired: bool) -> np.dtype[Any]:
    return np.promote_types(name, np.complex64) if is_paired else np.dtype(name)


@cache
def _routines() -> ModuleType:
    return on_large_stack(partial(import_module, "pyir.runtime.lapack"))


@cache
def _routines_if_present() -> ModuleType | None:
    try:
        return _routines()
    except ImportError:
        return None


def _each_matrix(inputs: Sequence[Array], results: Sequence[Array]) -> Iterable[Sequence[Array]]:
    """The inputs are matrices whose batches broadcast, or numbers that go with every matrix."""
    if all(x.ndim <= 2 for x in inputs):
        return [(*inputs, *results)]
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in inputs))
    count = math.prod(batch)

    def matrices(x: Array) -> Iterable[Array]:
        if not x.ndim:
            return itertools.repeat(x, count)
        if x.shape[:-2] == batch:
            return x.reshape(count, *x.shape[-2:])
        return map(np.broadcast_to(x, batch + x.shape[-2:]).__getitem__, np.ndindex(batch))

    rows = (x.reshape(count, *(x.shape[len(batch) :] or [1])) for x in results)
    return zip(*map(matrices, inputs), *rows, strict=True)


def _chunks(arrays: Sequence[Array]) -> Iterable[Sequence[Array]]:
    """The arrays have the batch of the first."""
    batch = arrays[0].shape[:-2]
    flat = [x.reshape(math.prod(batch), *x.shape[len(batch) :]) for x in arrays]
    return ([x[i : i + _CHUNK] for x in flat] for i in range(0, len(flat[0]), _CHUNK))


class HostCalls:
    """Those of one module."""

    def __init__(self, described: Sequence[dict[str, Any]], threads: int, watch: Watch) -> None:
        self._calls = [_Call(**fields) for fields in described]
        self._threads, self._watch = threads, watch
        for call in self._calls:
            if not call.is_optional:
                with needing_packages(call.place or call.routine, "lapack"):
                    _routines()

    def answer(self, number: int, words: Iterable[int]) -> int:
        call = self._calls[number]
        if (routines := _routines_if_present() if call.is_optional else _routines()) is None:
            return _DECLINED
        arrays = call.arrays(words)
        inputs, results = arrays[: call.inputs], arrays[call.inputs :]
        size, dtype = max(x.shape[-1] * x.shape[-2] for x in inputs if x.ndim), inputs[0].dtype
        routine = None
        if 0 < size <= _SMALL and inputs[0].size >= size * _MANY:
            routine = routines.prepare_for_many(call.routine, dtype, len(results), call.settings)
        if routine is not None:
            return self._run(call, routine, _chunks(arrays))
        routine = routines.prepare(call.routine, dtype, call.settings)
        run = partial(self._run, call, routine, _each_matrix(inputs, results))
        if size <= _SMALL:
            return run()
        with blas_threads.limited(routines.LIBRARY, self._threads if size > _MEDIUM else 1):
            return on_large_stack(run)

    def _run(
        self, call: _Call, routine: Callable[..., None], work: Iterable[Sequence[Array]]
    ) -> int:
        try:
            with keeping_subnormals():
                for arrays in work:
                    routine(*arrays)
                    if call.may_stop and not self._watch.poll():
                        return _STOP
        except np.linalg.LinAlgError as failure:
            if call.is_optional:
                return _DECLINED
            raise ExecutionError(f"{call.place or call.routine}: {failure}") from None
        except MemoryError:
            raise ExecutionError(f"{call.place}: there is not enough memory") from None
        return _DONE
