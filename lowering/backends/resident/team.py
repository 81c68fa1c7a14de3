"""How threads share a kernel, with no call to the operating system.

The leader runs the program. It publishes a kernel as a task and deals its shares out, the same way
each time, so that a thread finds its data in its own cache. Whoever runs out of shares takes those
of the others. So the leader never waits for a helper that has not started, and helpers are free to
leave once they have been idle for a while.
"""

from iree.compiler import ir

from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.layout import LINE, Request, Word
from pyir.lowering.backends.resident.pointers import Address, call, choose, define
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import each, intrinsic, repeat, when

_SHARES_FOR_A_THREAD = 8
# Beyond the first share of each thread. One that changes hands takes its data to another cache.
_WORKGROUPS_WORTH_A_SHARE = 1024
_WORK_WORTH_WAKING = 1 << 22
# Sharing a small kernel costs more than it saves, unless a large one has just spread the data out.
_WORK_WORTH_SPREADING, _KERNELS_THAT_FOLLOW = 1 << 21, 8
_IDLE_SPINS = 20_000  # About half a millisecond.
_LOW_HALF = 2**32 - 1


def define_functions() -> None:
    for function in (take_shares, launch, help_out):
        define(function)


def _queue(state: Address, thread: Scalar) -> Address:
    return state.word(thread * LINE + int(Word.QUEUES))


def _occupancy(state: Address, seat: Scalar) -> Address:
    return _queue(state, seat).word(1)


def _has_share(queue: Scalar) -> Scalar:
    return (queue & _LOW_HALF) < queue >> 32


def take_shares(state: Address, seat: Scalar, threads: Scalar) -> Scalar:
    """Run shares until none is left, those of this seat first, and return their number."""

    def drain(queue: Address, count: Scalar) -> list[Scalar]:
        claim = choose(_has_share(queue.acquire()), lambda: queue.add_atomically(1), lambda: 0)
        # The leader cannot replace the task while a share of it is unfinished.
        when(_has_share(claim), lambda: call("run_share", state, claim & _LOW_HALF, seat))
        return [_has_share(claim), scalar.select(_has_share(claim), count + 1, count)]

    def visit(step: Scalar, count: Scalar) -> list[Scalar]:
        thread = scalar.select(seat + step < threads, seat + step, seat + step - threads)
        (count,) = repeat(lambda count: drain(_queue(state, thread), count), count)
        # A look at another queue is slow. If each has one share, the leader alone makes sure of it.
        # A share that has not been counted yet keeps the task from changing under a helper.
        may_look = seat.equals(0) | ((count > 0) & (state[Word.SHARES] > threads))
        return [may_look & (step + 1 < threads), step + 1, count]

    _, count = repeat(visit, scalar.index(0), scalar.index(0))
    when(count > 0, lambda: state.word(Word.DONE).add_atomically(count))
    return count


def launch(state: Address, workgroups: Scalar, work: Scalar) -> None:
    """Run the task that is in the state, and return when it is finished."""
    threads, awake = state[Word.THREADS], state.word(Word.AWAKE)
    can_share = workgroups > 1
    is_large, left = can_share & (work >= _WORK_WORTH_SPREADING), state[Word.FOLLOWERS]
    state[Word.FOLLOWERS] = scalar.select(
        is_large, _KERNELS_THAT_FOLLOW, scalar.select(can_share, left - 1, left)
    )
    missing = threads - 1 - awake.acquire()
    owed = state[Word.DEBT] + scalar.select(is_large, work, 0)
    state[Word.DEBT] = debt = scalar.select(missing > 0, owed, 0)

    def wake() -> None:
        awake.add_atomically(missing)
        ask(state, Request.WAKE, missing)
        awake.add_atomically(-state[Word.DETAIL])  # Those that an error kept from starting.

    def alone() -> int:
        state[Word.SHARES] = 1
        call("run_share", state, 0, 0)
        return 0

    def together() -> int:
        rounds = scalar.minimum(
            workgroups // (threads * _WORKGROUPS_WORTH_A_SHARE) + 1, _SHARES_FOR_A_THREAD
        )
        state[Word.SHARES] = shares = scalar.minimum(workgroups, threads * rounds)
        state[Word.DONE] = 0
        per_thread = (shares + threads - 1) // threads

        def deal(thread: Scalar) -> None:
            end = scalar.minimum((thread + 1) * per_thread, shares)
            _queue(state, thread).release(end << 32 | thread * per_thread)

        each(0, threads, deal)
        call("take_shares", state, 0, threads)
        repeat(lambda: [state.word(Word.DONE).acquire() < shares])
        return 0

    when(debt >= _WORK_WORTH_WAKING, wake)
    choose((is_large | (can_share & (left > 0))) & (awake.acquire() > 0), together, alone)


def help_out(state: Address) -> None:
    threads = state[Word.THREADS]

    def try_next(seat: Scalar) -> list[Scalar]:
        seat = scalar.select(seat + 1 < threads, seat + 1, 1)
        return [_occupancy(state, seat).add_atomically(1).differs(0), seat]

    # Kernels keep a workspace for each seat, so no two helpers may have the same. One is free.
    (seat,) = repeat(try_next, scalar.index(0))

    def spin(idle: Scalar) -> list[Scalar]:
        call("pause")
        is_called = _has_share(_queue(state, seat).acquire())
        taken = choose(is_called, lambda: call("take_shares", state, seat, threads), lambda: 0)
        idle = scalar.select(taken > 0, 0, idle + 1)
        return [idle < _IDLE_SPINS, idle]

    repeat(spin, scalar.index(0))
    _occupancy(state, seat).release(0)
    state.word(Word.AWAKE).add_atomically(-1)


def define_for(is_arm: bool) -> None:
    """Add the two functions that differ between processors."""

    def pause() -> None:
        if is_arm:
            intrinsic(
                "llvm.aarch64.hint", [], scalar.constant(1, ir.IntegerType.get_signless(32)).value
            )
        else:
            intrinsic("llvm.x86.sse2.pause", [])

    def ticks() -> Scalar:
        name = "llvm.readsteadycounter" if is_arm else "llvm.readcyclecounter"
        return Scalar(intrinsic(name, [ir.IntegerType.get_signless(64)]).result)

    define(pause)
    define(ticks)
