"""The devices of this machine, through IREE's drivers."""

import ctypes
import os
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import iree.runtime as rt
from iree.runtime._binding import create_hal_driver

from pyir.errors import ArgumentError, DeviceError
from pyir.runtime.stacks import on_large_stack
from pyir.runtime.targets import DEVICES, TARGETS, Target, host_processor

MOST_THREADS = 64

_CURES = {
    "cuda": "install NVIDIA's driver, and check that nvidia-smi lists a GPU",
    "vulkan": "install a Vulkan 1.3 driver; on Debian, mesa-vulkan-drivers and libvulkan1",
}
# Vulkan's names for what an element type needs. IREE's driver does not report on the wide ones.
_VULKAN_FEATURES = {
    "i1": ("shaderInt8", "storageBuffer8BitAccess"),
    "i8": ("shaderInt8", "storageBuffer8BitAccess"),
    "i16": ("storageBuffer16BitAccess",),
    "bf16": ("storageBuffer16BitAccess",),
    "f16": ("shaderFloat16", "storageBuffer16BitAccess"),
}

_lock = threading.Lock()
_processors: dict[int, "Device"] = {}  # By their number of workers.
_gpus: dict[
    str, list["Device"]
] = {}  # Never closed: IREE's buffers do not keep their device alive.


def abandon(inherited: object) -> None:
    """Never free it, even at exit: that would wait for ever for the parent's threads."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def _start_afresh() -> None:
    """A device's threads do not survive a fork, so the child opens its own."""
    for opened in (_processors, _gpus):
        abandon(opened.copy())
        opened.clear()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_start_afresh
    )


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cores()
    if not isinstance(threads, int) or not 1 <= threads <= MOST_THREADS:
        raise ArgumentError(f"threads must be from 1 to {MOST_THREADS}, not {threads!r}")
    return threads


def parse(device: str) -> tuple[str, int]:
    """The kind and the number of a device, such as `cuda:1`."""
    found = re.fullmatch(rf"({'|'.join(DEVICES)})(?::(\d+))?", str(device))
    if found is None or (found[1] == "cpu" and int(found[2] or 0)):
        raise DeviceError(f"there is no device {device!r}; write cpu, cuda, cuda:1 or vulkan")
    return found[1], int(found[2] or 0)


def reason(error: Exception) -> str:
    """The message in one of IREE's statuses, without its source location and its call stack."""
    found = re.search(r"\b[A-Z_]{6,}; (.*?)(; *\n|; while |;? *$)", str(error), re.DOTALL)
    return found[1] if found else str(error)


@cache
def instance() -> rt.VmInstance:
    return rt.VmInstance()


@dataclass(eq=False)
class Device:
    name: str
    description: str
    driver: rt.HalDriver
    identifier: int = 0

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"

    @cached_property
    def hal(self) -> rt.HalDevice:
        try:
            if self.is_gpu:
                return self.driver.create_device(self.identifier)
            return self.driver.create_default_device()
        except (RuntimeError, ValueError) as error:
            raise DeviceError(f"cannot open {self.name}: {reason(error)}") from None

    def load(self, *modules: rt.VmModule) -> rt.VmContext:
        try:
            hal = rt.create_hal_module(instance(), self.hal)
            return rt.VmContext(instance(), modules=[hal, *modules])
        except (RuntimeError, ValueError) as error:
            raise DeviceError(f"{self.name} cannot load the code: {reason(error)}") from None

    @cached_property
    def _details(self) -> str:
        return self.driver.dump_device_info(self.identifier)

    def targets(self) -> list[Target]:
        """What a GPU can run, best first."""
        kind, _ = parse(self.name)
        candidates = [target for target in TARGETS.values() if target.device == kind]
        if kind != "cuda":
            return candidates
        major, minor = re.findall(r"compute-capability: (\d+)\.(\d+)", self._details)[0]
        return [x for x in candidates if int(x.name.removeprefix("sm_")) <= int(major + minor)]

    def require(self, target: Target, element_types: Sequence[str]) -> None:
        if target not in self.targets():
            raise DeviceError(f"{self.name} ({self.description}) cannot run code for {target.name}")
        for element in element_types:
            for feature in _VULKAN_FEATURES.get(element, ()):
                if f"{feature}=no" in self._details:
                    raise DeviceError(
                        f"{self.name} ({self.description}) lacks {feature}, which the program needs"
                        f" for {element}; use another dtype or another device"
                    )


def cpu(workers: int = 0) -> Device:
    """With no workers, commands run on the thread that submits them."""
    with _lock:
        if workers not in _processors:
            instance()
            try:
                driver = _task_driver(workers) if workers else create_hal_driver("local-sync")
            except (RuntimeError, ValueError) as error:
                raise DeviceError(f"cannot start {workers} threads: {reason(error)}") from None
            _processors[workers] = Device("cpu", "", driver)
        return _processors[workers]


def _task_driver(workers: int) -> rt.HalDriver:
    """Making one takes over 100 KiB of stack."""
    rt.flags.parse_flags(f"--task_topology_group_count={workers}")
    return on_large_stack(lambda: create_hal_driver("local-task"))


def gpu(name: str) -> Device:
    kind, number = parse(name)
    with _lock:
        if kind not in _gpus:
            _gpus[kind] = _find_gpus(kind)
    found = _gpus[kind]
    if number >= len(found):
        names = ", ".join(device.name for device in found)
        raise DeviceError(
            f"there is no {name}; " + (f"there is {names}" if found else _CURES[kind])
        )
    return found[number]


def _find_gpus(kind: str) -> list[Device]:
    instance()
    try:
        driver = create_hal_driver(kind)
        entries = enumerate(driver.query_available_devices())
    except (RuntimeError, ValueError) as error:
        raise DeviceError(f"cannot use {kind}: {reason(error)}; {_CURES[kind]}") from None
    return [Device(f"{kind}:{i}", x["name"], driver, x["device_id"]) for i, x in entries]


def descriptions() -> Iterator[tuple[str, str]]:
    """Each device that is present, and for a kind that is not, why."""
    processor = host_processor()
    yield "cpu", f"{processor.name if processor else 'not supported'}, {usable_cores()} cores"
    for kind in _CURES:
        try:
            gpu(kind)
        except DeviceError as error:
            yield kind, f"none ({error})"
            continue
        for device in _gpus[kind]:
            yield (
                device.name,
                ", ".join([device.description, *(x.name for x in device.targets()[:1])]),
            )
