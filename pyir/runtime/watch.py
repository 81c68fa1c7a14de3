"""Where a running call meets Python: its deadline, Ctrl-C, and the errors of its requests."""

import math
import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from pyir.errors import CallTimeoutError, ExecutionError
from pyir.runtime import shutdown

# Between two polls, in nanoseconds. Each needs the GIL, for which it may wait 5 ms.
PATIENCE = 50_000_000

Answers = Generator[int, Any, None]


class Watch:
    """Decides whether a call goes on, and holds what ended it until the call has returned."""

    def __init__(self) -> None:
        self.deadline = math.inf
        self.error: BaseException | None = None

    def start(self, deadline: float, answers: Any, more: Any = None) -> None:
        if shutdown.exiting_thread:
            shutdown.leave_if_exiting()
        if answers.gi_running or (more and more.gi_running):
            raise ExecutionError("a signal handler cannot use the executable that it interrupted")
        self.deadline, self.error = deadline, None

    def patience(self) -> int:
        """The nanoseconds until the next poll."""
        return max(int(min((self.deadline - time.monotonic()) * 1e9, PATIENCE)), 1)

    def poll(self) -> int:
        """0 if the call is to stop, and else `patience`."""
        shutdown.leave_if_exiting()
        if self.error is None and time.monotonic() > self.deadline:
            self.error = CallTimeoutError("the call ran past its timeout")
        return self.patience() if self.error is None else 0

    def guarded(self, answer: Callable[[Any], int]) -> Answers:
        """For compiled code to call. It answers 0 where `answer` raises, as on Ctrl-C.

        Python may raise `KeyboardInterrupt` before a function reaches its `try`. A generator
        resumes inside it. No signal is handled between the return of `answer` and the `yield`.
        """

        def serve() -> Answers:
            request = yield 0
            while True:
                request = yield answer(request)

        # A second signal that is pending strikes while the first one's handler restarts `serve`.
        next(answers := self._restarting(partial(self._restarting, serve)))
        return answers

    def _restarting(self, serve: Callable[[], Answers]) -> Answers:
        while True:
            try:
                yield from serve()
            except GeneratorExit:
                return
            except BaseException as error:
                self.error = error

    def raise_error(self) -> None:
        error, self.error = self.error, None
        if error is not None:
            raise error
