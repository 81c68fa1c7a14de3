"""The way from the caller into resident code, and back into the runtime with a request.

LLVM's frame for a program grows with the values that it spills, and a thread's stack may be small.
So the program runs on a stack of its own. Requests run on the thread's, where Python expects to be.
"""

from collections.abc import Callable

from lowering.hal import processor
from lowering.hal.device import Device
from lowering.native.layout import Request, Word
from lowering.native.pointers import Address, call, call_address, define
from lowering.scalar import Operand, Scalar

_RED_ZONE = 128  # A function may use so many bytes below the stack pointer.


def ask(state: Address, request: Request, argument: Operand = 0) -> Scalar:
    state[Word.DETAIL] = argument
    return call("call_host", state, int(request))


def define_functions(device: Device) -> None:
    """LLVM does not know that the stack moves, so these two must need nothing from their frames."""

    def on_stack(top: Scalar, action: Callable[[Scalar], Scalar]) -> Scalar:
        outer = processor.exchange_stack(top, device)
        result = action(outer)
        processor.exchange_stack(outer, device)
        return result

    def enter(state: Address) -> Scalar:
        def run(outer: Scalar) -> Scalar:
            state[Word.CALLER_STACK] = outer - _RED_ZONE & -16
            return call("run_function", state)

        return on_stack(state[Word.STACK], run)

    def call_host(state: Address, request: Scalar) -> Scalar:
        return on_stack(state[Word.CALLER_STACK], lambda _: call_address(state[Word.HOST], request))

    define(enter)
    define(call_host)
