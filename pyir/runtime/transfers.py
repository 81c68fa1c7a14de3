"""The way of arrays to a device and back."""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import iree.runtime as rt
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from pyir.errors import ArgumentError
from pyir.runtime.devices import Device

_ALIGNMENT = 64
_DLPACK_CUDA = 2
_MAPPABLE = rt.BufferUsage.DEFAULT | rt.BufferUsage.MAPPING
# Every address is an offset in this. It starts at 8, since ctypes refuses the address 0.
_FIRST_ADDRESS = 8
_MEMORY = memoryview((ctypes.c_char * 2**56).from_address(_FIRST_ADDRESS))


class DeviceArray(NDArrayOperatorsMixin):
    """A result that is still on a GPU. It can be an argument there, and NumPy brings it back."""

    def __init__(self, device: Device, view: rt.HalBufferView, dtype: np.dtype[Any]) -> None:
        self._device = device
        self._view = view
        self.dtype = dtype
        self.shape: tuple[int, ...] = tuple(view.shape)

    @property
    def device(self) -> str:
        return self._device.name

    def viewed_as(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> "DeviceArray":
        """The same bytes."""
        view = rt.HalBufferView(self._view.get_buffer(), shape, _element_type(dtype))
        return DeviceArray(self._device, view, dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} can only be copied to the host")
        hal, source = self._device.hal, self._view.get_buffer()
        memory = rt.MemoryType.HOST_LOCAL | rt.MemoryType.DEVICE_VISIBLE
        staging = hal.allocator.allocate_buffer(memory, _MAPPABLE, source.byte_length())
        done = hal.create_semaphore(0)
        hal.queue_copy(source, staging, [], [(done, 1)])
        done.wait(1)
        return np.array(mapped(staging, self.shape, self.dtype), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        hosted = (np.asarray(x) if isinstance(x, DeviceArray) else x for x in operands)
        return getattr(ufunc, method)(*hosted, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, number = self.device.partition(":")
        if kind != "cuda":
            raise BufferError("IREE's Vulkan driver has no DLPack; use numpy.asarray")
        return _DLPACK_CUDA, int(number)

    def __dlpack__(self, **_: object) -> Any:
        """The call that made the array has ended, so no stream needs to wait."""
        return self._device.hal.create_dlpack_capsule(self._view, *self.__dlpack_device__())

    def __repr__(self) -> str:
        return f"<pyir.DeviceArray {self.dtype}{list(self.shape)} on {self.device}>"


class Argument(NamedTuple):
    """The memory of `view` lives only as long as the Python object `owner`."""

    view: rt.HalBufferView
    owner: object


@cache
def _element_type(dtype: np.dtype[Any]) -> rt.HalElementType:
    kind = {"b": "BOOL", "i": "INT", "u": "INT", "f": "FLOAT", "c": "COMPLEX"}.get(
        dtype.kind, "BFLOAT"
    )
    return getattr(rt.HalElementType, f"{kind}_{8 * dtype.itemsize}")


def address_of(array: NDArray[Any]) -> int:
    return array.__array_interface__["data"][0]


def view(address: int, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The memory at an address, which the array does not keep alive."""
    return np.ndarray(shape, dtype, _MEMORY, max(address - _FIRST_ADDRESS, 0))


def aligned_bytes(count: int) -> NDArray[np.uint8]:
    spare = np.empty(count + _ALIGNMENT, np.uint8)
    start = -address_of(spare) % _ALIGNMENT
    return spare[start : start + count]


def copy(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that is laid out as kernels like it."""
    try:
        duplicate = np.ndarray(array.shape, array.dtype, aligned_bytes(array.nbytes))
    except MemoryError:
        raise ArgumentError(f"there is no memory for a copy of shape {array.shape}") from None
    duplicate[...] = array
    return duplicate


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """The array or, unless it is laid out as kernels like it, a copy."""
    is_fit = array.flags.c_contiguous and address_of(array) % _ALIGNMENT == 0
    return array if is_fit else copy(array)


def mapped(buffer: rt.HalBuffer, shape: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The array keeps the buffer alive."""
    return np.ndarray(
        shape, dtype, buffer.map().asarray([buffer.byte_length()], np.dtype(np.uint8))
    )


def to_device(device: Device, array: NDArray[Any] | DeviceArray) -> Argument:
    """Shares the array's memory where it can. Compiled code never writes to an argument."""
    if isinstance(array, DeviceArray) and array._device is device:
        return Argument(array._view, array)
    source = np.asarray(array) if 0 not in array.shape else np.zeros(1, array.dtype)
    if not (source.flags.c_contiguous and source.flags.writeable) or (
        address_of(source) % _ALIGNMENT and not device.is_gpu
    ):
        source = copy(source)
    content, allocator = source.reshape(-1).view(np.uint8), device.hal.allocator
    if device.is_gpu:
        memory = rt.MemoryType.DEVICE_LOCAL
        buffer = allocator.allocate_buffer_copy(memory, rt.BufferUsage.DEFAULT, device.hal, content)
    else:
        memory = rt.MemoryType.DEVICE_LOCAL | rt.MemoryType.HOST_VISIBLE
        buffer = allocator.import_host_allocation(content, memory, _MAPPABLE)
    return Argument(rt.HalBufferView(buffer, array.shape, _element_type(array.dtype)), buffer)


def to_result(device: Device, view: rt.HalBufferView, dtype: np.dtype[Any]) -> Any:
    """Nothing else refers to the buffer."""
    if device.is_gpu:
        return DeviceArray(device, view, dtype)
    return mapped(view.get_buffer(), view.shape, dtype)
