"""Predictors, and the handles through which arrays go in and out."""

import copy
import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyir.errors import ArgumentError
from pyir.inference.config import Config
from pyir.runtime.executable import Executable
from pyir.runtime.signature import Array, TensorSpec


class DataType(enum.Enum):
    BOOL = "bool"
    UINT8 = "uint8"
    INT8 = "int8"
    INT16 = "int16"
    INT32 = "int32"
    INT64 = "int64"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    COMPLEX64 = "complex64"
    COMPLEX128 = "complex128"


class Tensor:
    """An input or an output of a predictor. It stays valid from run to run."""

    def __init__(self, spec: TensorSpec) -> None:
        self._spec = spec
        self._array: Array | None = None
        self._shape = [-1 if extent is None else extent for extent in spec.shape]

    def reshape(self, shape: Sequence[int]) -> None:
        """As in Paddle, the array that is copied in has the last word on the shape."""
        self._shape = list(shape)

    def copy_from_cpu(self, array: Any) -> None:
        self._hold(self._spec.accept(array).copy())

    def share_external_data(self, array: Any) -> None:
        """Like `copy_from_cpu`, but each run reads the array as it then is."""
        self._hold(self._spec.accept(array))

    def copy_to_cpu(self) -> Array:
        return self._held().copy()

    def shape(self) -> list[int]:
        return list(self._shape)

    def type(self) -> DataType:
        return DataType(self._spec.dtype.name)

    def _hold(self, array: Array) -> None:
        self._array, self._shape = array, list(array.shape)

    def _held(self) -> Array:
        if self._array is None:
            raise ArgumentError(
                f"{self._spec.name!r} has no value yet; call copy_from_cpu on each input, then run"
            )
        return self._array


class Predictor:
    """Its handles belong to one thread at a time. `clone` gives another thread its own."""

    def __init__(self, config: Config | Executable) -> None:
        self.executable = config.executable() if isinstance(config, Config) else config
        self._inputs = list(map(Tensor, self.executable.inputs))
        self._outputs = list(map(Tensor, self.executable.outputs))

    def get_input_names(self) -> list[str]:
        return [spec.name for spec in self.executable.inputs]

    def get_output_names(self) -> list[str]:
        return [spec.name for spec in self.executable.outputs]

    def get_input_handle(self, name: str) -> Tensor:
        return self._inputs[_position(name, self.get_input_names(), "input")]

    def get_output_handle(self, name: str) -> Tensor:
        return self._outputs[_position(name, self.get_output_names(), "output")]

    def run(self, inputs: Sequence[Any] | None = None) -> list[Array] | None:
        """Run on what the handles hold or, given a list of arrays, return a list of arrays."""
        if inputs is not None:
            return list(self.executable(*map(np.asarray, inputs)))
        results = self.executable(*(handle._held() for handle in self._inputs))
        for handle, result in zip(self._outputs, results, strict=True):
            handle._hold(result)
        return None

    def clone(self) -> "Predictor":
        """A predictor that runs at the same time as this one. Nothing is compiled."""
        return Predictor(copy.copy(self.executable))

    def clear_intermediate_tensor(self) -> None:
        """No intermediate tensor outlives a run."""

    def try_shrink_memory(self) -> None:
        """Scripts call this after each run. Scratch memory is kept, since the next run needs it."""


class PredictorPool:
    def __init__(self, config: Config, size: int = 1) -> None:
        first = Predictor(config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int) -> Predictor:
        return self._predictors[index]


def create_predictor(config: Config) -> Predictor:
    return Predictor(config)


def _position(name: str, names: list[str], role: str) -> int:
    if name not in names:
        raise ArgumentError(f"the model has no {role} {name!r}, only {', '.join(names)}")
    return names.index(name)
