"""Runs the resident form: one dispatch on the calling thread, which a thread pool joins.

The code finds its arguments in the state, and asks this file for memory and for workers.
"""

import ctypes
import math
import mmap
import struct
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import iree.runtime as rt
import numpy as np

from pyir.errors import DeviceError, ExecutionError
from pyir.runtime import devices, transfers
from pyir.runtime.host_calls import HostCalls
from pyir.runtime.runner import KernelTime, Runner, spell
from pyir.runtime.signature import Array, TensorSpec
from pyir.runtime.watch import PATIENCE, Watch

_WORD = 8
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
_first_byte: Any = ctypes.c_char.from_buffer
_address_of = ctypes.addressof


class _Services:
    """Each method answers one request of the code. It owns the blocks that the code uses."""

    def __init__(self, module: rt.VmModule, layout: Mapping[str, Any], threads: int) -> None:
        self.module, self.layout, self.threads = module, layout, threads
        self.watch = Watch()
        self._host_calls = HostCalls(layout.get("host_calls", ()), threads, self.watch)
        self.blocks: dict[int, Array] = {}
        memory = rt.MemoryType.DEVICE_LOCAL | rt.MemoryType.HOST_VISIBLE
        usage = rt.BufferUsage.DEFAULT | rt.BufferUsage.MAPPING
        self.state = devices.cpu().hal.allocator.allocate_buffer(
            memory, usage, layout["size"] * _WORD
        )
        # IREE maps buffers read-only.
        address = transfers.address_of(transfers.mapped(self.state, 1, np.dtype(np.uint8)))
        self.words = transfers.view(address, [layout["size"]], np.dtype(np.int64)).data
        ctypes.memset(address, 0, self.words.nbytes)
        self._workers: rt.VmContext | None = None
        self._printed = Counter[int]()

    def answer(self, request: int) -> int:
        method = getattr(self, self.layout["requests"][request])
        return method(self.words[self.layout["words"]["detail"]]) or 0

    def allocate(self, size: int) -> int:
        try:
            block = transfers.aligned_bytes(size)
        except (MemoryError, ValueError):
            return 0
        self.blocks[address := transfers.address_of(block)] = block
        return address

    def release(self, address: int) -> int:
        self.blocks.pop(address, None)  # After an interrupt, the code asks again.
        return 1

    def wake(self, count: int) -> None:
        """They run on IREE's threads. Their command keeps the code and the state alive."""
        if self.watch.error is not None:
            return
        self._workers = self._workers or devices.cpu(self.threads - 1).load(self.module)
        arguments = rt.VmVariantList(2)
        arguments.push_ref(self.state)
        arguments.push_int(count)
        find = self.module.lookup_function
        start = find("start_workers") or find("help")  # Its name in format 1.
        self._workers.invoke(start, arguments, rt.VmVariantList(0))

    def poll(self, _: int) -> int:
        return self.watch.poll()

    def host_call(self, number: int) -> int:
        return self._host_calls.answer(number, self.words[self.layout["words"]["arguments"] :])

    def print(self, number: int) -> None:
        how, first = self.layout["prints"][number], self.layout["words"]["arguments"]
        self._printed[number] += 1
        if not 0 <= how["first_n"] < self._printed[number]:
            address, *shape = self.words[first : first + 1 + how["rank"]]
            dtype = np.dtype(how["dtype"])
            shape = shape[:-1] if dtype.kind == "c" else shape  # The code has pairs of reals.
            x, most = transfers.view(address, shape, dtype), how["summarize"]
            text = np.array2string(x, separator=", ", threshold=most if most >= 0 else sys.maxsize)
            print(f"{how['message']} {x.dtype}{shape} {text}".lstrip(), file=sys.stderr)


class ResidentRunner(Runner):
    def __init__(self, module: rt.VmModule, layout: Mapping[str, Any], threads: int) -> None:
        self._module, self._layout = module, layout
        self._services = services = _Services(module, layout, threads)
        self._watch, self._words, self._blocks = services.watch, services.words, services.blocks
        self._answers = self._watch.guarded(services.answer)
        self._callback = _Callback(self._answers.send)
        self._stack = _new_stack(layout["stack"])
        self._set("stack", _address_of(_first_byte(self._stack)) + len(self._stack) & -64)
        self._set("host", _function_address(self._callback))
        self._set("clock", _function_address(ctypes.CDLL(None).clock_gettime))
        self._set("clock_id", time.CLOCK_MONOTONIC)
        self._set("threads", threads)
        places = (layout["words"][word] for word in ("function", "status", "patience"))
        self._function, self._status, self._patience = places
        self._context, self._run = devices.cpu().load(module), module.lookup_function("run")
        self._nothing, arguments = rt.VmVariantList(0), rt.VmVariantList(1)
        arguments.push_ref(services.state)
        self._context.invoke(module.lookup_function("bind"), arguments, self._nothing)
        self._seconds = 0.0

    def _set(self, word: str, content: int) -> None:
        self._words[self._layout["words"][word]] = content

    def seed(self, counter: int) -> None:
        self._set("random", counter)

    def invoke(
        self,
        name: str,
        arrays: Sequence[Array],
        results: Sequence[TensorSpec],
        deadline: float = math.inf,
    ) -> tuple[Array, ...]:
        places, words, watch = self._layout["functions"][name], self._words, self._watch
        watch.start(deadline, self._answers)
        words[self._patience] = PATIENCE if deadline == math.inf else watch.patience()
        words[self._function], place, copies = places["number"], places["arguments"], []
        for array in arrays:
            try:  # This is the quickest way, but it takes only plain arrays that may be written.
                address = _address_of(_first_byte(array))
            except (TypeError, ValueError, BufferError):
                copies.append(array := _plain(np.asarray(array)))
                address = transfers.address_of(array)
            words[place] = address
            for extent in array.shape:
                words[place := place + 1] = extent
            place += 1
        start = time.perf_counter() if self._layout["timers"] else 0
        self._context.invoke(self._run, self._nothing, self._nothing)
        if start:
            self._seconds += time.perf_counter() - start
        if words[self._status] or watch.error is not None:
            self._fail()

        answers, place = [], places["results"]
        for spec in results:
            end = place + 2 + len(spec.shape)
            address, capacity, *shape = words[place:end]
            answer = transfers.view(address, shape, spec.dtype)
            if self._layout["large"] <= capacity <= 2 * answer.nbytes:  # The block changes hands.
                words[place] = words[place + 1] = 0
                answers.append(np.ndarray(shape, spec.dtype, self._blocks.pop(address)))
            else:
                answers.append(answer.copy())
            place = end
        return tuple(answers)

    def _fail(self) -> None:
        self._watch.raise_error()
        words, places = self._words, self._layout["words"]
        texts, trip = self._layout["messages"][words[self._status] - 1], words[places["trip"]]
        message = spell(texts, words[places["arguments"] :])
        if trip >= 0:
            message += f", in trip {trip} of its loop"
        raise ExecutionError(message)

    def take_profile(self) -> list[KernelTime]:
        """The counters tick at a rate that is not known, so they share out the measured time."""
        timers = self._layout["timers"]
        counts = [self._words[x["word"] : x["word"] + 3].tolist() for x in timers]
        rate, self._seconds = self._seconds / max(sum(ticks for ticks, _, _ in counts), 1), 0.0
        for timer in timers:
            struct.pack_into("3q", self._words, timer["word"] * _WORD, 0, 0, 0)
        return [
            KernelTime(timer["op"], timer["kernel"], timer["result"], runs, ticks * rate, work)
            for timer, (ticks, work, runs) in zip(timers, counts, strict=True)
            if runs
        ]


def _new_stack(size: int) -> mmap.mmap:
    try:
        stack = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError:
        raise DeviceError(f"there is no memory for a stack of {size} bytes") from None
    with suppress(AttributeError, OSError):  # Few of its pages are ever touched.
        stack.madvise(mmap.MADV_NOHUGEPAGE)
    return stack


def _function_address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _plain(array: Array) -> Array:
    return array if array.flags.c_contiguous and array.flags.aligned else transfers.copy(array)
