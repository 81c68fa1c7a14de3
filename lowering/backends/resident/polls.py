"""When resident code asks the runtime whether to go on.

It counts its operations, looks at the clock after every so many, and polls when that is due.
"""

from pyir.lowering.backends.resident.frame import LARGEST_LOCAL, Frame, Size
from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.layout import Request, Word
from pyir.lowering.backends.resident.pointers import (
    Address,
    call,
    call_address,
    choose,
    define,
    never_inline,
)
from pyir.lowering.bufferize.mem import WORD
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar

FUEL = 1 << 21  # Operations between two looks at the clock.
_TRIP_COST = 128


def define_functions() -> None:
    for function in (now, goes_on, spend):
        never_inline(define(function))


def start(state: Address) -> None:
    state[Word.FUEL] = FUEL
    state[Word.NEXT_POLL] = call("now", state) + state[Word.PATIENCE]


def now(state: Address) -> Scalar:
    """In nanoseconds."""
    time = Address.on_stack(2 * WORD)
    call_address(state[Word.CLOCK], state[Word.CLOCK_ID], time.number)
    return time[0] * 10**9 + time[1]


def goes_on(state: Address) -> Scalar:
    def poll() -> Scalar:
        patience = ask(state, Request.POLL)
        state[Word.NEXT_POLL] = call("now", state) + patience
        return patience

    return choose(call("now", state) >= state[Word.NEXT_POLL], poll, lambda: 1)


def spend(state: Address, work: Scalar) -> Scalar:
    tank = state.word(Word.FUEL)
    tank[0] -= work
    return _refuel(state, tank)


def _refuel(state: Address, tank: Address) -> Scalar:
    """0 if the call is to stop."""

    def fill() -> Scalar:
        tank[0] = FUEL
        return call("goes_on", state)

    return choose(tank[0] <= 0, fill, lambda: 1)


class Polls:
    """Those of one function. In a loop the fuel is in a register, and elsewhere in the state."""

    def __init__(self, frame: Frame, may_stop: bool) -> None:
        self.may_stop = may_stop  # Outside loops.
        self._frame = frame
        self._tank = frame.on_stack(WORD)
        self._tank[0] = FUEL
        self._unpolled = 0  # Operations of the last kernels, where the compiler can count them.

    def _count(self, work: Size) -> None:
        if self._frame.is_in_loop:
            self._tank[0] -= work

    def count_copy(self, size: Size) -> None:
        if not isinstance(size, int) or size > LARGEST_LOCAL:
            self._count(size)

    def after_kernel(self, work: Scalar) -> None:
        self._count(work)
        if (known := structured.constant_of(work.value)) is not None:
            self._unpolled += known
            if self._unpolled < FUEL:
                return
            work, self._unpolled = scalar.index(FUEL), 0
        if self._frame.is_in_loop:
            self._stop_unless(_refuel(self._frame.state, self._tank))
        elif self.may_stop:
            self._stop_unless(call("spend", self._frame.state, work))

    def after_trip(self) -> None:
        self._count(_TRIP_COST)
        self._stop_unless(_refuel(self._frame.state, self._tank))

    def _stop_unless(self, answer: Scalar) -> None:
        self._frame.fail_if_zero(answer, "the call was stopped")
