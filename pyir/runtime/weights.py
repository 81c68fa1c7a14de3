"""The weights of an executable, in the form in which `@prepare` takes them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pyir.errors import ArgumentError
from pyir.runtime import transfers
from pyir.runtime.manifest import Manifest
from pyir.runtime.runner import Runner
from pyir.runtime.signature import Array, TensorSpec


class Own(NamedTuple):
    """An array that nothing else writes to, and so needs no copy."""

    array: Array


class Held(NamedTuple):
    """What is kept of a parameter: the results of its prepack, or else the parameter itself."""

    arrays: tuple[Array, ...]


class Weights:
    def __init__(self, runner: Runner, manifest: Manifest) -> None:
        self.held: dict[str, Held] = {}
        self._runner, self._manifest = runner, manifest
        self._specs = {spec.name: spec for spec in manifest.signature.parameters}
        # The code reads these arrays where they lie. An interrupt may leave it with either set.
        self._lent: list[dict[str, Held]] = []

    def change(self, changes: Iterable[tuple[str, Any]]) -> None:
        """Make all the changes, or none."""
        held = self.held | {name: self._hold(name, value) for name, value in changes}
        if missing := [name for name in self._specs if name not in held]:
            raise ArgumentError(
                f"there are no weights for {len(missing)} parameters, such as {missing[0]!r}"
            )
        self._lent.append(held)
        self._runner.invoke("prepare", [x for name in self._specs for x in held[name].arrays], [])
        self.held, self._lent = held, [held]

    def _hold(self, name: str, value: Any) -> Held:
        if name not in self._specs:
            raise ArgumentError(f"the program has no parameter {name!r}")
        if isinstance(value, Held):
            return Held(tuple(map(self._as_it_is, value.arrays)))
        is_own = isinstance(value, Own)
        array = value.array if is_own else self._specs[name].accept(value, "parameter")
        if name in self._manifest.prepacks:
            function, results = self._manifest.prepacks[name]
            specs = [TensorSpec("", np.dtype(f"u{size}"), (None,) * rank) for size, rank in results]
            return Held(tuple(map(self._as_it_is, self._runner.invoke(function, [array], specs))))
        may_change = isinstance(array, np.ndarray) and not is_own
        return Held((transfers.copy(array) if may_change else self._as_it_is(array),))

    def _as_it_is(self, array: Array) -> Array:
        stays = isinstance(array, transfers.DeviceArray) and self._manifest.resident is None
        return array if stays else transfers.aligned(np.asarray(array))
