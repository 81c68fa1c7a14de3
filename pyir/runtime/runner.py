"""What the two ways of running a module have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import iree.runtime as rt

from pyir.errors import ArgumentError
from pyir.runtime.signature import Array, TensorSpec


@dataclass(frozen=True)
class KernelTime:
    """One kernel's part in the calls so far. `operations` is the compiler's estimate."""

    op: str
    kernel: str
    result: str
    runs: int
    seconds: float
    operations: int


def spell(texts: Sequence[str], numbers: Iterable[int]) -> str:
    """A message, with as many of the numbers as it has places for."""
    return texts[0] + "".join(f"{n}{text}" for n, text in zip(numbers, texts[1:], strict=False))


class Runner(ABC):
    _module: rt.VmModule
    _context: rt.VmContext

    @abstractmethod
    def invoke(
        self,
        name: str,
        arrays: Sequence[Array],
        results: Sequence[TensorSpec],
        deadline: float = math.inf,
    ) -> tuple[Array, ...]:
        """Call `main`, `prepare`, `state` or a prepack."""

    @abstractmethod
    def seed(self, counter: int) -> None: ...

    def take_profile(self) -> list[KernelTime]:
        raise ArgumentError("only resident code, compiled with profile=True, has a profile")

    def weights(self) -> rt.VmBuffer:
        """The blob of a compiled file, which is not copied."""
        results = rt.VmVariantList(1)
        self._context.invoke(self._module.lookup_function("weights"), rt.VmVariantList(0), results)
        return results.get_as_object(0, rt.VmBuffer)
