"""Runs the form in which IREE's virtual machine records each kernel as a command."""

from collections.abc import Sequence

import iree.runtime as rt

from pyir.errors import ExecutionError
from pyir.runtime import transfers
from pyir.runtime.devices import Device, reason
from pyir.runtime.runner import Runner, Watch
from pyir.runtime.signature import Array, TensorSpec


class HostedRunner(Runner):
    def __init__(self, module: rt.VmModule, device: Device) -> None:
        self.watch = watch = Watch()
        self._module = module
        self._device = device
        host = rt.PyModuleInterface("host", lambda _: watch.guarded(lambda _: watch.goes_on()))
        host.export("poll", "0v_i", next)
        self._context = device.load(host.create(), module)

    def invoke(
        self, name: str, arrays: Sequence[Array], results: Sequence[TensorSpec]
    ) -> tuple[Array, ...]:
        given = [transfers.to_device(self._device, array) for array in arrays]
        arguments, answers = rt.VmVariantList(len(given)), rt.VmVariantList(len(results))
        for view, _ in given:
            arguments.push_ref(view)
        function = self._module.lookup_function("call" if name == "main" else name)
        try:
            self._context.invoke(function, arguments, answers)
        except (ValueError, RuntimeError, IndexError) as error:
            self.watch.raise_error()
            raise ExecutionError(reason(error)) from None
        views = (answers.get_as_object(i, rt.HalBufferView) for i in range(len(results)))
        return tuple(
            transfers.to_result(self._device, view, spec.dtype)
            for view, spec in zip(views, results, strict=True)
        )

    def seed(self, counter: int) -> None:
        if (function := self._module.lookup_function("seed")) is not None:
            arguments = rt.VmVariantList(1)
            arguments.push_int(counter)
            self._context.invoke(function, arguments, rt.VmVariantList(0))
