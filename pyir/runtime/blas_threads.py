"""The threads of SciPy's BLAS, whose number is a setting of the process."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# The functions that get and set it, in SciPy's own OpenBLAS, in others, and in MKL.
_CONTROLS = (
    ("scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"),
    ("openblas_get_num_threads", "openblas_set_num_threads"),
    ("MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
)

_entrance = threading.RLock()  # A fork closes it.
_changing = threading.RLock()
_limits: dict[object, tuple[int, int]] = {}  # For each call in progress: its thread and its limit.
_own_count = 0  # The setting before those calls.


@cache
def _controls(path: str) -> tuple[Any, Any]:
    library = ctypes.PyDLL(path)  # A symbol is also found in the libraries that this one needs.
    for get, set in _CONTROLS:
        if hasattr(library, get):
            return library[get], library[set]
    return lambda: 1, lambda _: None


@contextmanager
def limited(path: str, threads: int) -> Iterator[None]:
    """The BLAS that the library at `path` calls uses at most so many threads meanwhile."""
    global _own_count
    (get, set), call = _controls(path), object()

    def obey_limits() -> None:
        set(min([_own_count, *(limit for _, limit in _limits.values())]))

    try:
        with _entrance, _changing:
            if not _limits:
                _own_count = get()
            _limits[call] = threading.get_ident(), threads
            obey_limits()
        yield
    finally:
        with _changing:
            if _limits.pop(call, None):
                obey_limits()


def pause() -> None:
    """Wait for other threads' calls. OpenBLAS hangs if a fork ends its threads during one."""
    _entrance.acquire()
    while any(thread != threading.get_ident() for thread, _ in list(_limits.values())):
        time.sleep(0.001)
    _changing.acquire()


def resume() -> None:
    _changing.release()
    _entrance.release()
