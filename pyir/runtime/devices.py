"""IREE's CPU device, and the way arrays get to it and back."""

import os
import threading
from functools import cache
from typing import NamedTuple

import iree.runtime as rt
import numpy as np
from iree.runtime._binding import create_hal_driver

from pyir.errors import ArgumentError
from pyir.runtime.signature import Array

MOST_THREADS = 64
_ALIGNMENT = 64

_lock = threading.Lock()


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cores()
    if not isinstance(threads, int) or not 1 <= threads <= MOST_THREADS:
        raise ArgumentError(f"threads must be from 1 to {MOST_THREADS}, not {threads!r}")
    return threads


@cache
def instance() -> rt.VmInstance:
    return rt.VmInstance()


def cpu_device(threads: int) -> "Device":
    with _lock:
        return _cpu_device(threads, os.getpid())


@cache
def _cpu_device(threads: int, process: int) -> "Device":
    """Workers do not survive a fork, so each process has its own."""
    instance()
    if threads == 1:
        return Device(create_hal_driver("local-sync"))
    rt.flags.parse_flags(f"--task_topology_group_count={threads}")
    return Device(create_hal_driver("local-task"))


@cache
def _element_type(dtype: np.dtype) -> rt.HalElementType:
    kind = {"b": "BOOL", "i": "INT", "u": "INT", "f": "FLOAT"}.get(dtype.kind, "BFLOAT")
    return getattr(rt.HalElementType, f"{kind}_{8 * dtype.itemsize}")


class Argument(NamedTuple):
    """The memory of `view` lives only as long as the Python object `owner`."""

    view: rt.HalBufferView
    owner: rt.HalBuffer


class Device:
    def __init__(self, driver: rt.HalDriver) -> None:
        self._driver = driver
        self._device = driver.create_default_device()
        self._allocator = self._device.allocator

    def hal_module(self) -> rt.VmModule:
        return rt.create_hal_module(instance(), self._device)

    @staticmethod
    def copy(array: Array) -> Array:
        """A copy that is laid out as kernels need it."""
        try:
            spare = np.empty(array.nbytes + _ALIGNMENT, np.uint8)
        except MemoryError:
            raise ArgumentError(f"there is no memory for a copy of shape {array.shape}") from None
        copy = np.ndarray(array.shape, array.dtype, spare, -_misalignment(spare) % _ALIGNMENT)
        copy[...] = array
        return copy

    def to_device(self, array: Array) -> Argument:
        """Shares the array's memory, if its layout allows. Compiled code never writes to it."""
        source = array if array.size else np.zeros(1, array.dtype)
        if not (source.flags.c_contiguous and source.flags.writeable) or _misalignment(source):
            source = self.copy(source)
        content = source.reshape(-1).view(np.uint8)
        memory = rt.MemoryType.DEVICE_LOCAL | rt.MemoryType.HOST_VISIBLE
        buffer = self._allocator.import_host_allocation(
            content, memory, rt.BufferUsage.DEFAULT | rt.BufferUsage.MAPPING
        )
        return Argument(rt.HalBufferView(buffer, array.shape, _element_type(array.dtype)), buffer)

    @staticmethod
    def to_host(view: rt.HalBufferView, dtype: np.dtype) -> Array:
        """The array keeps the buffer alive, and nothing else refers to it."""
        shape = view.shape
        if 0 in shape:
            return np.empty(shape, dtype)
        return view.map().asarray([view.byte_length], np.dtype(np.uint8)).view(dtype).reshape(shape)


def _misalignment(array: Array) -> int:
    return array.__array_interface__["data"][0] % _ALIGNMENT
