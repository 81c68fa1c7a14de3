"""The end of the process, while daemon threads are at work.

Python ends a thread that asks for the GIL during finalisation by unwinding its stack, which aborts
the process if C++ code such as IREE is on that stack. So exit first sends them out of pyir.
"""

import atexit
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from types import FrameType

from iree.runtime._binding import disable_leak_checker

# A thread that takes longer, as in one long kernel, is unlikely to return just as the process ends.
_MOST_SECONDS = 5

exiting_thread: int | None = None


def leave_if_exiting() -> None:
    if exiting_thread not in (None, threading.get_ident()):
        raise SystemExit  # It ends a thread without a word.


def _is_inside(package: str, frames: Iterable[tuple[FrameType, int]]) -> bool:
    return any(frame.f_globals.get("__name__", "").startswith(package) for frame, _ in frames)


def _is_another_thread_inside() -> bool:
    tops = (top for thread, top in sys._current_frames().items() if thread != exiting_thread)
    return any(_is_inside("pyir.", traceback.walk_stack(top)) for top in tops)


def _silence_tracing() -> None:
    """optree has an exit handler too, after which a daemon thread that still traces must fail."""
    report = threading.excepthook

    def hook(failure: threading.ExceptHookArgs) -> None:
        if not _is_inside("pyir.tracing", traceback.walk_tb(failure.exc_traceback)):
            report(failure)

    threading.excepthook = hook


class _LastHandler:
    """`atexit` frees its handlers once all have run. The others may still need their threads."""

    has_run = False

    def __call__(self) -> None:
        self.has_run = True
        _silence_tracing()

    def __del__(self) -> None:
        global exiting_thread
        if self.has_run:
            exiting_thread = threading.get_ident()
            # What a daemon thread or another library still holds is never freed, and is no leak.
            disable_leak_checker()
            deadline = time.monotonic() + _MOST_SECONDS
            while _is_another_thread_inside() and time.monotonic() < deadline:
                time.sleep(0.001)


atexit.register(_LastHandler())
