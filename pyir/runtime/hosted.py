"""Runs the form in which IREE's virtual machine records each kernel as a command."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import iree.runtime as rt
import numpy as np

from pyir.errors import ExecutionError
from pyir.runtime import transfers
from pyir.runtime.devices import Device, reason
from pyir.runtime.host_calls import HostCalls
from pyir.runtime.manifest import Manifest
from pyir.runtime.runner import Runner, spell
from pyir.runtime.signature import Array, TensorSpec
from pyir.runtime.watch import Watch


class _Pacer:
    """Gives the code budgets of operations that last for about half the time between polls."""

    def __init__(self, watch: Watch) -> None:
        self.watch, self.start = watch, 0

    def answer(self, spent: int | None) -> int:
        if not (patience := self.watch.poll()) or spent is None:
            return patience
        before, self.start = self.start, time.monotonic_ns()
        return min(spent * patience // (2 * (self.start - before) + 1) + 1, 2**62)


def _word(item: int | rt.VmRef) -> int:
    """An extent, or the address of a buffer."""
    if isinstance(item, int):
        return item
    return transfers.address_of(transfers.mapped(item.deref(rt.HalBuffer), 0, np.dtype(np.uint8)))


def _call_routine(calls: HostCalls, given: list[Any], number: int) -> int:
    try:
        return calls.answer(number, map(_word, given))
    finally:
        given.clear()


class HostedRunner(Runner):
    def __init__(
        self, module: rt.VmModule, manifest: Manifest, device: Device, threads: int = 1
    ) -> None:
        self._module, self._messages, self._device = module, manifest.messages, device
        self._watch = Watch()
        self._pacer = _Pacer(self._watch)
        self._answers = answers = self._watch.guarded(self._pacer.answer)
        self._reported = reported = list[int]()
        # Each function gets its module's state first. One in Python could be interrupted.
        host = rt.PyModuleInterface("host", lambda _: answers)
        host.export("poll", "0v_i", next)
        host.export("pace", "0I_I", type(answers).send)
        failure = rt.PyModuleInterface("failure", lambda _: reported)
        failure.export("report", "0I_v", list.append)
        self._given = given = list[Any]()
        calls = HostCalls(manifest.host_calls, threads, self._watch)
        self._outcomes = outcomes = self._watch.guarded(partial(_call_routine, calls, given))
        arguments = rt.PyModuleInterface("arguments", lambda _: given)
        arguments.export("add_buffer", "0r_v", list.append)
        arguments.export("add_extent", "0I_v", list.append)
        routines = rt.PyModuleInterface("routines", lambda _: outcomes)
        routines.export("call", "0I_I", type(outcomes).send)
        imports = (x.create() for x in (host, failure, arguments, routines))
        self._context = device.load(*imports, module)

    def invoke(
        self,
        name: str,
        arrays: Sequence[Array],
        results: Sequence[TensorSpec],
        deadline: float = math.inf,
    ) -> tuple[Array, ...]:
        self._watch.start(deadline, self._answers, self._outcomes)
        given = [transfers.to_device(self._device, array) for array in arrays]
        arguments, answers = rt.VmVariantList(len(given)), rt.VmVariantList(len(results))
        for view, _ in given:
            arguments.push_ref(view)
        function = self._module.lookup_function("call" if name == "main" else name)
        self._reported.clear()
        self._given.clear()
        self._pacer.start = time.monotonic_ns()
        try:
            self._context.invoke(function, arguments, answers)
        except (ValueError, RuntimeError, IndexError) as error:
            self._watch.raise_error()
            raise ExecutionError(self._failed_check() or reason(error)) from None
        views = (answers.get_as_object(i, rt.HalBufferView) for i in range(len(results)))
        return tuple(
            transfers.to_result(self._device, view, spec.dtype)
            for view, spec in zip(views, results, strict=True)
        )

    def _failed_check(self) -> str | None:
        if not self._reported:
            return None
        status, *numbers = self._reported
        return spell(self._messages[status - 1], numbers)

    def seed(self, counter: int) -> None:
        if (function := self._module.lookup_function("seed")) is not None:
            arguments = rt.VmVariantList(1)
            arguments.push_int(counter)
            self._context.invoke(function, arguments, rt.VmVariantList(0))
