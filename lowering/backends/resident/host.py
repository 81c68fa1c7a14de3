"""The way from the caller into resident code, and back into the runtime with a request.

LLVM's frame for a program grows with the values that it spills, and a thread's stack may be small.
So the program runs on a stack of its own. Requests run on the thread's, where Python expects to be.
"""

from pyir.lowering.backends.hosted.device import Device
from pyir.lowering.backends.hosted.processor import call_on_stack
from pyir.lowering.backends.resident.layout import Request, Word
from pyir.lowering.backends.resident.pointers import Address, address_of, call, define, never_inline
from pyir.lowering.core.scalar import Operand, Scalar

_RED_ZONE = 128  # A function may use so many bytes below the stack pointer.


def ask(state: Address, request: Request, argument: Operand = 0) -> Scalar:
    state[Word.DETAIL] = argument
    return call("call_host", state, int(request))


def define_functions(device: Device) -> None:
    def on_own_stack(state: Address, outer: Scalar) -> None:
        state[Word.CALLER_STACK] = (outer - _RED_ZONE) & -16
        call("run_function", state)

    def enter(state: Address) -> Scalar:
        return call_on_stack(state[Word.STACK], address_of(inner), state.number, device)

    def call_host(state: Address, request: Scalar) -> Scalar:
        return call_on_stack(state[Word.CALLER_STACK], state[Word.HOST], request, device)

    inner = define(on_own_stack)
    define(enter)
    never_inline(define(call_host))
