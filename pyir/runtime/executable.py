"""A compiled program, ready to be called."""

import json
import os
import random
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import iree.runtime as rt

from pyir import files
from pyir.errors import ArgumentError, ExecutionError, LoadError
from pyir.runtime import container, devices
from pyir.runtime.portable import Portable, Recipe
from pyir.runtime.processors import PROCESSORS
from pyir.runtime.signature import Array, Signature, TensorSpec

FORMAT_VERSION = 1
MANIFEST_KEY = "pyir.manifest"


@dataclass(frozen=True)
class Manifest:
    """What a compiled module says about itself, in the reflection strings of `@main`."""

    signature: Signature
    processor: str
    written_parameters: tuple[str, ...]
    has_weights: bool

    def to_json(self) -> str:
        return json.dumps(
            {**vars(self), "signature": self.signature.to_json(), "format": FORMAT_VERSION}
        )

    @classmethod
    def of(cls, module: rt.VmModule) -> "Manifest":
        main = module.lookup_function("main")
        if main is None or MANIFEST_KEY not in main.reflection:
            raise LoadError("the module was not compiled by pyir")
        fields = json.loads(main.reflection[MANIFEST_KEY])
        if (version := fields.pop("format")) != FORMAT_VERSION:
            raise LoadError(f"the module has format {version}, and needs a newer pyir")
        signature = Signature.from_json(fields.pop("signature"))
        return cls(
            signature,
            fields["processor"],
            tuple(fields["written_parameters"]),
            fields["has_weights"],
        )


class Executable(Portable):
    """Call it with NumPy arrays, in order or by name. It returns a tuple of new arrays."""

    def __init__(
        self,
        code: bytes,
        parameters: Mapping[str, Any] | None = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.threads = devices.thread_count(threads)
        self._module = _module(code)
        self._code, self._options = code, (threads, seed)
        self._manifest = Manifest.of(self._module)
        if not PROCESSORS[self._manifest.processor].is_present:
            raise LoadError(
                f"the code is for {self._manifest.processor}, which this processor lacks"
            )
        self.signature = self._manifest.signature
        self._device = devices.cpu_device(self.threads)
        self._context = rt.VmContext(
            devices.instance(), modules=[self._device.hal_module(), self._module]
        )
        self._main = self._module.lookup_function("main")
        self._lock = threading.RLock()
        self._parameters: dict[str, Array] = {}
        if parameters or not self._manifest.has_weights:
            self.set_parameters(parameters or {})
        self.seed(seed)
        self._follow_forks()

    def __reduce__(self) -> Recipe:
        """A copy has the present parameters. Its random ops start again from the first seed."""
        state = self.state() if self._manifest.written_parameters else {}
        return type(self), (self._code, self._parameters | state, *self._options)

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self.signature.inputs

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self.signature.outputs

    def __call__(self, /, *arguments: Any, **named: Any) -> tuple[Array, ...]:
        views = [self._device.to_device(x) for x in self.signature.bind(arguments, named)]
        return self._invoke(self._main, views, self.outputs)

    def seed(self, seed: int | None) -> None:
        """Restart the random ops, which then repeat their values. `None` takes a fresh seed."""
        if seed is not None and (not isinstance(seed, int) or seed < 0):
            raise ArgumentError(f"a seed must be an integer of 0 or more, not {seed!r}")
        if (function := self._module.lookup_function("seed")) is not None:
            arguments = rt.VmVariantList(1)
            arguments.push_int(random.Random(seed).getrandbits(63))
            with self._lock:
                self._context.invoke(function, arguments, rt.VmVariantList(0))

    def state(self) -> dict[str, Array]:
        """The present values of the parameters that the program writes."""
        return self._fetch("state", self._manifest.written_parameters)

    def _fetch(self, function: str, names: Sequence[str]) -> dict[str, Array]:
        specs = {spec.name: spec for spec in self.signature.parameters}
        values = self._invoke(
            self._module.lookup_function(function), [], [specs[name] for name in names]
        )
        return dict(zip(names, values, strict=True))

    def set_parameters(self, changes: Mapping[str, Any]) -> None:
        """Replace some or all of the weights, with no compile. The arrays are copied."""
        specs = {spec.name: spec for spec in self.signature.parameters}
        if unknown := changes.keys() - specs.keys():
            raise ArgumentError(f"the program has no parameter {min(unknown)!r}")
        with self._lock:
            if self._manifest.has_weights and not self._parameters:
                self._parameters = self._fetch("weights", list(specs))
            given = self._parameters | (self.state() if self._parameters else {}) | dict(changes)
            if missing := [name for name in specs if name not in given]:
                raise ArgumentError(
                    f"there are no weights for {len(missing)} parameters, such as {missing[0]!r}"
                )
            arrays = {
                name: self._device.copy(spec.accept(given[name], "parameter"))
                for name, spec in specs.items()
            }
            views = [self._device.to_device(array) for array in arrays.values()]
            self._invoke(self._module.lookup_function("prepare"), views, [])
            self._parameters = arrays

    def _invoke(
        self,
        function: rt.VmFunction,
        views: Sequence[devices.Argument],
        outputs: Sequence[TensorSpec],
    ) -> tuple[Array, ...]:
        arguments, results = rt.VmVariantList(len(views)), rt.VmVariantList(len(outputs))
        for view, _ in views:
            arguments.push_ref(view)
        with self._lock:
            try:
                self._context.invoke(function, arguments, results)
            except (ValueError, RuntimeError, IndexError) as error:
                raise ExecutionError(_reason(error)) from None
            return tuple(
                self._device.to_host(results.get_as_object(i, rt.HalBufferView), spec.dtype)
                for i, spec in enumerate(outputs)
            )

    def __repr__(self) -> str:
        return f"<pyir.Executable {self.signature}>"


def load_compiled(
    path: str | os.PathLike[str], threads: int | None = None, seed: int | None = None
) -> Executable:
    """Load a file from `compile_to_file`. It holds machine code, so load only what you trust."""
    with _reading(path) as code:
        return Executable(code, threads=threads, seed=seed)


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    with _reading(path) as code:
        return Manifest.of(_module(code))


def _module(code: bytes) -> rt.VmModule:
    try:
        return rt.VmModule.copy_buffer(devices.instance(), code)
    except (ValueError, RuntimeError) as error:
        raise LoadError(f"not a module for this version of IREE: {_reason(error)}") from None


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[bytes]:
    with files.reading(Path(path)) as (stream, _):
        content = stream.read()
    try:
        yield container.unseal(content)
    except LoadError as error:
        raise LoadError(f"{path}: {error}") from None


def _reason(error: Exception) -> str:
    """The message in one of IREE's statuses, without its source location and its call stack."""
    found = re.search(r"\b[A-Z_]{6,}; (.*?)(; *\n|; while |;? *$)", str(error), re.DOTALL)
    return found[1] if found else str(error)
