"""Work that needs a deep stack, which only the main thread is sure to have."""

import os
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_BYTES = 1 << 24
_resizing = threading.Lock()  # The size of new stacks is a setting of the process.


def _unlock() -> None:
    global _resizing
    _resizing = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


def on_large_stack(work: Callable[[], T]) -> T:
    if threading.current_thread() is threading.main_thread():
        return work()
    from concurrent.futures import Future  # It is slow to import.

    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    with _resizing:
        outer = threading.stack_size(_BYTES)
        try:
            threading.Thread(target=run).start()
        finally:
            threading.stack_size(outer)
    return outcome.result()
