"""What the two ways of running a module have in common."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import iree.runtime as rt

from pyir.errors import CallTimeoutError
from pyir.runtime.signature import Array, TensorSpec


class Watch:
    """Decides whether a call goes on, and holds what ended it until the call has returned."""

    def __init__(self) -> None:
        self.deadline = math.inf
        self.error: BaseException | None = None

    def goes_on(self) -> int:
        if self.error is None and time.monotonic() > self.deadline:
            self.error = CallTimeoutError("the call ran past its timeout")
        return int(self.error is None)

    def guarded(self, answer: Callable[[Any], int]) -> Generator[int, Any, None]:
        """For compiled code to call. It answers 0 where `answer` raises, as on Ctrl-C.

        Python may raise `KeyboardInterrupt` before a function reaches its `try`. A generator
        resumes inside it.
        """

        def serve() -> Generator[int, Any, None]:
            while True:
                result = 0
                try:
                    while True:
                        result = answer((yield result))
                except GeneratorExit:
                    return
                except BaseException as error:
                    self.error = error

        next(generator := serve())
        return generator

    def raise_error(self) -> None:
        error, self.error = self.error, None
        if error is not None:
            raise error


def spell(texts: Sequence[str], numbers: Iterable[int]) -> str:
    """A message, with as many of the numbers as it has places for."""
    return texts[0] + "".join(f"{n}{text}" for n, text in zip(numbers, texts[1:], strict=False))


class Runner(ABC):
    watch: Watch
    _module: rt.VmModule
    _context: rt.VmContext

    @abstractmethod
    def invoke(
        self, name: str, arrays: Sequence[Array], results: Sequence[TensorSpec]
    ) -> tuple[Array, ...]:
        """Call `main`, `prepare`, `state` or a packer."""

    @abstractmethod
    def seed(self, counter: int) -> None: ...

    def weights(self) -> rt.VmBuffer:
        """The blob of a compiled file, which is not copied."""
        results = rt.VmVariantList(1)
        self._context.invoke(self._module.lookup_function("weights"), rt.VmVariantList(0), results)
        return results.get_as_object(0, rt.VmBuffer)
