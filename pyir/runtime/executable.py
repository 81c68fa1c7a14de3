"""A compiled program, ready to be called."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import iree.runtime as rt
import numpy as np

from pyir import files
from pyir.errors import ArgumentError, CallTimeoutError, DeviceError, LoadError
from pyir.runtime import container, devices
from pyir.runtime.complex_arrays import ComplexRunner
from pyir.runtime.hosted import HostedRunner
from pyir.runtime.manifest import Manifest
from pyir.runtime.portable import Portable, Recipe
from pyir.runtime.resident import ResidentRunner
from pyir.runtime.runner import KernelTime, Runner
from pyir.runtime.signature import Array, TensorSpec
from pyir.runtime.targets import TARGETS
from pyir.runtime.weights import Own, Weights

Reader = Callable[[Sequence[TensorSpec]], Iterable[tuple[str, Array]]]


class Executable(Portable):
    """Call it with NumPy arrays, in order or by name. It returns a tuple of new arrays.

    On a GPU the results are `DeviceArray`s. `timeout=` ends a call after so many seconds.
    """

    def __init__(
        self,
        code: bytes | Array | rt.VmModule,
        parameters: Mapping[str, Any] | Reader | None = None,
        threads: int | None = None,
        seed: int | None = None,
        device: str | None = None,
    ) -> None:
        self.threads = devices.thread_count(threads)
        self._options = threads, seed, device
        self._module = module = code if isinstance(code, rt.VmModule) else _module(code)
        self._manifest = Manifest.of(module)
        self.signature = self._manifest.signature
        self.device = device or TARGETS[self._manifest.target].device
        self._runner = self._load(module)
        if self.signature.has_complex_arrays:
            self._runner = ComplexRunner(self._runner)
        self._lock = threading.RLock()
        self._weights = Weights(self._runner, self._manifest)
        if parameters is None or callable(parameters):
            specs = self.signature.parameters
            found = (parameters or self._stored_weights)(specs) if specs else ()
            self._weights.change((name, Own(array)) for name, array in found)
        else:
            self._weights.change(parameters.items())
        self.seed(seed)
        self._follow_forks()

    def _load(self, module: rt.VmModule) -> Runner:
        target = TARGETS[self._manifest.target]
        if devices.parse(self.device)[0] != target.device:
            raise DeviceError(f"the code is for {target.device}, and cannot run on {self.device}")
        if target.is_gpu:
            devices.gpu(self.device).require(target, self._manifest.element_types)
            return HostedRunner(module, self._manifest, devices.gpu(self.device))
        if not target.is_present:
            raise LoadError(f"the code is for {target.name}, which this processor lacks")
        if self._manifest.resident is None:
            workers = self.threads if self.threads > 1 else 0
            return HostedRunner(module, self._manifest, devices.cpu(workers), self.threads)
        return ResidentRunner(module, self._manifest.resident, self.threads)

    def _stored_weights(self, specs: Sequence[TensorSpec]) -> Iterator[tuple[str, Array]]:
        if (offsets := self._manifest.weight_offsets) is not None:
            blob = self._runner.weights()
            for x, offset in zip(specs, offsets, strict=True):
                yield x.name, np.ndarray(x.shape, x.dtype, blob, offset)  # type: ignore[arg-type]

    def __reduce__(self) -> Recipe:
        """A copy has the present parameters. Its random ops start again from the first seed."""
        state = {name: np.asarray(x) for name, x in self.state().items()}
        code = np.frombuffer(self._module.stashed_flatbuffer_blob, np.uint8)
        return type(self), (code, self._weights.held | state, *self._options)

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self.signature.inputs

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self.signature.outputs

    def __call__(self, /, *arguments: Any, **named: Any) -> tuple[Array, ...]:
        signature = self.signature
        if "timeout" in named and all(spec.name != "timeout" for spec in signature.inputs):
            timeout = named.pop("timeout")
            return self._call_within(signature.bind(arguments, named), timeout)
        arrays = signature.bind(arguments, named)
        with self._lock:
            return self._runner.invoke("main", arrays, signature.outputs)

    def _call_within(self, arrays: Sequence[Array], timeout: float | None) -> tuple[Array, ...]:
        seconds = threading.TIMEOUT_MAX if timeout is None else timeout
        if not isinstance(seconds, int | float) or not seconds >= 0:
            raise ArgumentError(f"timeout must be a number of seconds, not {timeout!r}")
        deadline = time.monotonic() + seconds
        try:  # An interrupt may come just after the lock is taken.
            if not self._lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
                raise CallTimeoutError("the call ran past its timeout while it waited for another")
            return self._runner.invoke("main", arrays, self.outputs, deadline)
        finally:
            try:  # noqa: SIM105  (Or just before a context manager is entered.)
                self._lock.release()
            except RuntimeError:
                pass

    def seed(self, seed: int | None) -> None:
        """Restart the random ops, which then repeat their values. `None` takes a fresh seed."""
        if seed is not None and (not isinstance(seed, int) or seed < 0):
            raise ArgumentError(f"a seed must be an integer of 0 or more, not {seed!r}")
        with self._lock:
            self._runner.seed(random.Random(seed).getrandbits(63))

    def state(self) -> dict[str, Array]:
        """The present values of the parameters that the program writes."""
        if not (names := self._manifest.written_parameters):
            return {}
        specs = {spec.name: spec for spec in self.signature.parameters}
        with self._lock:
            values = self._runner.invoke("state", [], [specs[name] for name in names])
        return dict(zip(names, values, strict=True))

    def set_parameters(self, changes: Mapping[str, Any]) -> None:
        """Replace some or all of the weights, with no compile. The arrays are copied."""
        with self._lock:
            self._weights.change((self.state() | dict(changes)).items())

    def profile(self) -> list[KernelTime]:
        """The time of each kernel, since the last time that this was asked."""
        with self._lock:
            return self._runner.take_profile()

    def __repr__(self) -> str:
        return f"<pyir.Executable {self.signature}>"


def load_compiled(
    path: str | os.PathLike[str],
    threads: int | None = None,
    seed: int | None = None,
    device: str | None = None,
) -> Executable:
    """Load a file from `compile_to_file`. It holds machine code, so load only what you trust.

    It runs on the kind of device for which it was compiled. `device` chooses among several GPUs.
    """
    with _reading(path) as module:
        return Executable(module, None, threads, seed, device)


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    with _reading(path) as module:
        return Manifest.of(module)


def _module(code: bytes | memoryview | Array) -> rt.VmModule:
    try:
        return rt.VmModule.copy_buffer(devices.instance(), code)
    except (ValueError, RuntimeError) as error:
        raise LoadError(f"not a module for this version of IREE: {devices.reason(error)}") from None


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[rt.VmModule]:
    with files.reading(Path(path)) as (stream, _):
        content = stream.read()
    try:
        module = _module(container.unseal(content))
        del content  # The module has a copy, and the weights are yet to be packed.
        yield module
    except LoadError as error:
        raise LoadError(f"{path}: {error}") from None
