"""Compiled code sees a complex array as reals, with one more axis for the two parts."""

import math
from collections.abc import Sequence
from typing import Any

import iree.runtime as rt
import numpy as np

from pyir.runtime.runner import KernelTime, Runner
from pyir.runtime.signature import Array, TensorSpec
from pyir.runtime.transfers import DeviceArray


def pairs_spec(spec: TensorSpec) -> TensorSpec:
    if spec.dtype.kind != "c":
        return spec
    return TensorSpec(spec.name, np.finfo(spec.dtype).dtype, (*spec.shape, 2))


def as_pairs(array: Any) -> Any:
    """A view of the same memory."""
    if array.dtype.kind != "c":
        return array
    part = np.finfo(array.dtype).dtype
    if isinstance(array, DeviceArray):
        return array.viewed_as(part, (*array.shape, 2))
    return array[..., None].view(part)


def _from_pairs(array: Any, spec: TensorSpec) -> Any:
    if spec.dtype.kind != "c":
        return array
    if isinstance(array, DeviceArray):
        return array.viewed_as(spec.dtype, array.shape[:-1])
    return np.ndarray(array.shape[:-1], spec.dtype, array)


class ComplexRunner(Runner):
    """Stands before the runner of a program that takes or gives complex arrays."""

    def __init__(self, inner: Runner) -> None:
        self._inner = inner

    def invoke(
        self,
        name: str,
        arrays: Sequence[Array],
        results: Sequence[TensorSpec],
        deadline: float = math.inf,
    ) -> tuple[Array, ...]:
        arrays, specs = list(map(as_pairs, arrays)), list(map(pairs_spec, results))
        return tuple(map(_from_pairs, self._inner.invoke(name, arrays, specs, deadline), results))

    def seed(self, counter: int) -> None:
        self._inner.seed(counter)

    def weights(self) -> rt.VmBuffer:
        return self._inner.weights()

    def take_profile(self) -> list[KernelTime]:
        return self._inner.take_profile()
