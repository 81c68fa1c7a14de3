"""Runs the form in which IREE's virtual machine records each kernel as a command."""

from collections.abc import Sequence
from functools import partial

import iree.runtime as rt

from pyir.errors import ExecutionError
from pyir.runtime import transfers
from pyir.runtime.devices import Device, reason
from pyir.runtime.runner import Runner, Watch, spell
from pyir.runtime.signature import Array, TensorSpec


class HostedRunner(Runner):
    def __init__(
        self, module: rt.VmModule, messages: Sequence[Sequence[str]], device: Device
    ) -> None:
        self.watch = watch = Watch()
        self._module, self._messages, self._device = module, messages, device
        self._reported = reported = list[int]()
        # Each gets the module's state first. A Python function here could be interrupted.
        host = rt.PyModuleInterface("host", lambda _: reported)
        host.export("report", "0I_v", list.append)
        host.export("poll", "0v_i", partial(next, watch.guarded(lambda _: watch.goes_on())))
        self._context = device.load(host.create(), module)

    def invoke(
        self, name: str, arrays: Sequence[Array], results: Sequence[TensorSpec]
    ) -> tuple[Array, ...]:
        given = [transfers.to_device(self._device, array) for array in arrays]
        arguments, answers = rt.VmVariantList(len(given)), rt.VmVariantList(len(results))
        for view, _ in given:
            arguments.push_ref(view)
        function = self._module.lookup_function("call" if name == "main" else name)
        self._reported.clear()
        try:
            self._context.invoke(function, arguments, answers)
        except (ValueError, RuntimeError, IndexError) as error:
            self.watch.raise_error()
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
