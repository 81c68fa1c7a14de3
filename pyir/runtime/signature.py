"""The names, dtypes and shapes that a program takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes  # noqa: F401  (It teaches NumPy the name bfloat16.)
import numpy as np
from numpy.typing import NDArray

from pyir.errors import ArgumentError
from pyir.runtime.float_mode import keeping_subnormals
from pyir.runtime.transfers import DeviceArray

Array = NDArray[Any]
_TAKEN_AS_THEY_ARE = (np.ndarray, DeviceArray)


@dataclass(frozen=True)
class TensorSpec:
    """`None` in `shape` is an extent that may change from call to call."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]

    @property
    def type(self) -> str:
        return f"{self.dtype}[{', '.join('?' if n is None else str(n) for n in self.shape)}]"

    def __str__(self) -> str:
        return f"{self.name}: {self.type}"

    def accept(self, given: Any, role: str = "argument") -> Array:
        """Check an array. Python's numbers and lists take this dtype, if they are of its kind."""
        is_usual = type(given) in _TAKEN_AS_THEY_ARE and given.dtype == self.dtype
        if is_usual and (given.shape == self.shape or self._fits(given.shape)):
            return given
        try:
            array = np.asarray(given)
            is_plain = type(given) in (bool, int, float, complex, list, tuple)
            if is_plain and (_rank_of(array.dtype) <= _rank_of(self.dtype) or not array.size):
                with keeping_subnormals():
                    array = np.asarray(given, self.dtype)
        except (ValueError, TypeError, OverflowError) as error:
            raise ArgumentError(f"the {role} {self.name!r} must be {self.type}: {error}") from None
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder())
        if array.dtype != self.dtype or not self._fits(array.shape):
            found = f"{array.dtype}{list(array.shape)}"
            raise ArgumentError(f"the {role} {self.name!r} must be {self.type}, not {found}")
        return array

    def _fits(self, shape: tuple[int, ...]) -> bool:
        if len(shape) != len(self.shape):
            return False
        return all(n is None or n == m for n, m in zip(self.shape, shape, strict=True))


def _rank_of(dtype: np.dtype[Any]) -> int:
    """Numbers of one kind fit the kinds above it. Text and objects fit none."""
    ranks = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    return 2 if dtype.name == "bfloat16" else ranks.get(dtype.kind, 4)


@dataclass(frozen=True)
class Signature:
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    parameters: tuple[TensorSpec, ...] = ()

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.inputs))}) -> ({', '.join(map(str, self.outputs))})"

    @property
    def has_complex_arrays(self) -> bool:
        return any(spec.dtype.kind == "c" for spec in self.inputs + self.outputs + self.parameters)

    def bind(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Array]:
        """The arguments of a call, checked and in order."""
        if named or len(positional) != len(self.inputs):
            positional = self._in_order(positional, named)
        return list(map(TensorSpec.accept, self.inputs, positional))

    def _in_order(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        names = [spec.name for spec in self.inputs]
        wanted = f"the program takes {len(names)} arguments ({', '.join(map(str, self.inputs))})"
        if len(positional) > len(names):
            raise ArgumentError(f"{wanted}, but got {len(positional)}")
        rest = names[len(positional) :]
        for name in named:
            if name not in rest:
                problem = "is given twice" if name in names else "is not one of them"
                raise ArgumentError(f"{wanted}, and {name!r} {problem}")
        if missing := [name for name in rest if name not in named]:
            raise ArgumentError(f"{wanted}, but got none for {', '.join(map(repr, missing))}")
        return [*positional, *(named[name] for name in rest)]

    def to_json(self) -> dict[str, Any]:
        groups = vars(self).items()
        return {key: [[s.name, s.dtype.name, s.shape] for s in specs] for key, specs in groups}

    @classmethod
    def from_json(cls, groups: Mapping[str, Any]) -> "Signature":
        def specs(entries: Any) -> tuple[TensorSpec, ...]:
            return tuple(
                TensorSpec(name, np.dtype(dtype), tuple(shape)) for name, dtype, shape in entries
            )

        return cls(**{key: specs(entries) for key, entries in groups.items()})
