"""What is where in the state, in words. The runtime learns this from the module's manifest."""

import enum
from collections.abc import Hashable
from typing import Any

from pyir.lowering.codegen.machine import MOST_THREADS
from pyir.lowering.core.checks import Messages
from pyir.lowering.core.host_calls import HostCalls

LINE = 16  # Words that threads write often lie this far apart, in cache lines of their own.


class Word(enum.IntEnum):
    FUNCTION = 0  # The number of the function to run.
    STATUS = 1  # 0, or one more than the number of the message with which it failed.
    TRIP = 2  # The trip of the innermost loop in which it failed, or -1.
    HOST = 3  # The address of the runtime's function, which takes a `Request`.
    THREADS = 4
    RANDOM = 5
    ARENA_NEXT = 6  # Small blocks are cut from an arena.
    ARENA_END = 7
    DEBT = 8  # Operations that were run alone, and could have been split.
    DETAIL = 9  # The argument of a request.
    FOLLOWERS = 10  # How many more small kernels are to be split.
    AWAKE = LINE  # Workers that are running, or about to.
    DONE = 2 * LINE  # Chunks of the task that are finished.
    KERNEL = 3 * LINE  # The task: a kernel, its count of chunks and its arguments.
    CHUNKS = 3 * LINE + 1
    ARGUMENTS = 3 * LINE + 2  # After a failure, the numbers in its message.
    FREE = 11 * LINE  # For each class of size, a list of the small blocks that were given back.
    STACK = 15 * LINE  # The top of the program's own stack.
    CALLER_STACK = STACK + 1
    CLOCK = STACK + 2  # The address of `clock_gettime`, and then its first argument.
    CLOCK_ID = STACK + 3
    PATIENCE = STACK + 4  # Nanoseconds until the first poll.
    NEXT_POLL = STACK + 5
    FUEL = STACK + 6
    # For each thread id: its queue, and a flag that is not 0 while a worker has the id.
    QUEUES = 16 * LINE
    END = (16 + MOST_THREADS) * LINE


MOST_ARGUMENTS = Word.FREE - Word.ARGUMENTS


class Request(enum.IntEnum):
    ALLOCATE = 0  # Gives the address of so many bytes, or 0.
    RELEASE = 1  # Gives 0 if an interrupt came first.
    WAKE = 2  # Starts so many workers, and clears DETAIL if it did.
    POLL = 3  # Gives the nanoseconds until the next, or 0 if the call is to stop.
    PRINT = 4  # The address and the shape of the tensor are in ARGUMENTS.
    HOST_CALL = 5  # So are those of each tensor of a routine.


# A block of this many bytes or more comes from the runtime, and goes back to it.
LARGE = 1 << 15
_STACK_FOR_CALLS = 1 << 20  # Of kernels and signal handlers.


class Layout:
    """A *slot* is two words: the address of a block and its capacity. It lasts between calls."""

    def __init__(self) -> None:
        self.size: int = Word.END
        self.stack = 0  # Bytes that the frame of any function fits in.
        self.messages = Messages()
        self.functions: dict[str, dict[str, int]] = {}
        self.prints: list[dict[str, Any]] = []
        self.host_calls = HostCalls()
        self.timers: list[dict[str, Any]] = []
        self.constants: dict[Hashable, str] = {}  # The symbol of each value.
        self._named: dict[Hashable, int] = {}

    def reserve(self, words: int, name: Hashable = None) -> int:
        """The place of so many new words, or of those that have this name already."""
        if name is not None and name in self._named:
            return self._named[name]
        self._named[name], self.size = self.size, self.size + words
        return self._named[name]

    def describe(self) -> dict[str, Any]:
        return {
            "size": self.size,
            "stack": self.stack + _STACK_FOR_CALLS,
            "words": {word.name.lower(): word.value for word in Word},
            "requests": [request.name.lower() for request in Request],
            "large": LARGE,
            "messages": self.messages.describe(),
            "functions": self.functions,
            "prints": self.prints,
            "host_calls": self.host_calls.described,
            "timers": self.timers,
        }
