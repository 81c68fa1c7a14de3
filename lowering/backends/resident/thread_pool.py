"""The thread pool: how threads run one kernel together, with no call to the operating system.

The caller's thread runs the program, and has the thread id 0. The *workers* have the ids from 1 to
THREADS - 1. They spin, and leave when they have been idle for a while. A *task* is a kernel with
its arguments, cut into CHUNKS chunks. Each id has a *queue*: one word, with the end of a range of
chunks in its high half and the next chunk in its low half.

The protocol, for each task:

1. The caller writes KERNEL, ARGUMENTS and CHUNKS, and sets DONE to 0.
2. It deals the chunks out, with a release store to each queue. It deals the same way each time, so
   that a thread finds its data in its own cache.
3. A thread claims a chunk by adding 1 to a queue, atomically and with acquire order. The claim
   holds if the old word had next < end. Only then does the thread read the task, and run the chunk.
4. A thread empties its own queue first. The caller then empties all the others, and a worker may.
   After that it adds the number of chunks that it ran to DONE, with release order.
5. The caller waits, with acquire loads, until DONE equals CHUNKS.

The invariants:

- Each chunk runs once: it is in one queue, and no two additions see the same word.
- The task does not change while a thread uses it. A thread uses it only while it has a chunk that
  DONE lacks, so the caller is still at step 5 or earlier.
- A late claim does no harm. Between tasks every queue is empty, and the next deal overwrites it. A
  claim that falls after that deal is a claim on the new task, which step 1 has written. A thread
  adds only after it has seen a chunk, so the low half passes the end by THREADS at most.
- The caller never waits for a worker that has no chunk, since it visits every queue itself. So a
  worker may start late, leave at any time between chunks, or never start.
- No two threads have one id, by which kernels choose their workspace. A worker takes the id whose
  flag it raises from 0, and clears the flag before it leaves AWAKE. AWAKE counts the workers that
  run or are about to. Only the caller raises it, and to THREADS - 1 at most, so an id is free.
"""

from iree.compiler import ir

from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.layout import LINE, Request, Word
from pyir.lowering.backends.resident.pointers import Address, call, choose, define, never_inline
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import each, intrinsic, repeat, when

_CHUNKS_FOR_A_THREAD = 8
# Beyond the first chunk of each thread. One that changes hands takes its data to another cache.
_WORKGROUPS_WORTH_A_CHUNK = 1024
_WORK_WORTH_WAKING = 1 << 22
# To split a small kernel costs more than it saves, unless a large one has just spread the data.
_WORK_WORTH_SPREADING, _KERNELS_THAT_FOLLOW = 1 << 21, 8
_IDLE_SPINS = 20_000  # About half a millisecond.
_LOW_HALF = 2**32 - 1


def define_functions() -> None:
    for function in (take_chunks, launch, run_worker):
        never_inline(define(function))


def _queue(state: Address, thread: Scalar) -> Address:
    return state.word(thread * LINE + int(Word.QUEUES))


def _id_flag(state: Address, thread_id: Scalar) -> Address:
    return _queue(state, thread_id).word(1)


def _has_chunk(queue: Scalar) -> Scalar:
    return (queue & _LOW_HALF) < queue >> 32


def take_chunks(state: Address, thread_id: Scalar, threads: Scalar) -> Scalar:
    """Run chunks until none is left, those of this thread first, and return their number."""

    def drain(queue: Address, count: Scalar) -> list[Scalar]:
        claim = choose(_has_chunk(queue.acquire()), lambda: queue.add_atomically(1), lambda: 0)
        when(_has_chunk(claim), lambda: call("run_chunk", state, claim & _LOW_HALF, thread_id))
        return [_has_chunk(claim), scalar.select(_has_chunk(claim), count + 1, count)]

    def visit(step: Scalar, count: Scalar) -> list[Scalar]:
        ahead = thread_id + step
        thread = scalar.select(ahead < threads, ahead, ahead - threads)
        (count,) = repeat(lambda count: drain(_queue(state, thread), count), count)
        # A look at another queue is slow. If each has one chunk, the caller alone makes sure of it.
        # CHUNKS counts for a worker only if it has a chunk that DONE lacks.
        may_look = thread_id.equals(0) | ((count > 0) & (state[Word.CHUNKS] > threads))
        return [may_look & (step + 1 < threads), step + 1, count]

    _, count = repeat(visit, scalar.index(0), scalar.index(0))
    when(count > 0, lambda: state.word(Word.DONE).add_atomically(count))
    return count


def launch(state: Address, workgroups: Scalar, work: Scalar) -> None:
    """Run the task that is in the state, and return when it is finished."""
    threads, awake = state[Word.THREADS], state.word(Word.AWAKE)
    can_split = workgroups > 1
    is_large, left = can_split & (work >= _WORK_WORTH_SPREADING), state[Word.FOLLOWERS]
    state[Word.FOLLOWERS] = scalar.select(
        is_large, _KERNELS_THAT_FOLLOW, scalar.select(can_split, left - 1, left)
    )
    missing = threads - 1 - awake.acquire()
    owed = state[Word.DEBT] + scalar.select(is_large, work, 0)
    state[Word.DEBT] = debt = scalar.select(missing > 0, owed, 0)

    def wake() -> None:
        awake.add_atomically(missing)
        ask(state, Request.WAKE, missing)
        awake.add_atomically(-state[Word.DETAIL])  # Those that an error kept from starting.

    def alone() -> int:
        state[Word.CHUNKS] = 1
        call("run_chunk", state, 0, 0)
        return 0

    def together() -> int:
        rounds = scalar.minimum(
            workgroups // (threads * _WORKGROUPS_WORTH_A_CHUNK) + 1, _CHUNKS_FOR_A_THREAD
        )
        state[Word.CHUNKS] = chunks = scalar.minimum(workgroups, threads * rounds)
        state[Word.DONE] = 0
        per_thread = (chunks + threads - 1) // threads

        def deal(thread: Scalar) -> None:
            end = scalar.minimum((thread + 1) * per_thread, chunks)
            _queue(state, thread).release(end << 32 | thread * per_thread)

        each(0, threads, deal)
        call("take_chunks", state, 0, threads)
        repeat(lambda: [state.word(Word.DONE).acquire() < chunks])
        return 0

    when(debt >= _WORK_WORTH_WAKING, wake)
    choose((is_large | (can_split & (left > 0))) & (awake.acquire() > 0), together, alone)


def run_worker(state: Address) -> None:
    threads = state[Word.THREADS]

    def try_next(thread_id: Scalar) -> list[Scalar]:
        thread_id = scalar.select(thread_id + 1 < threads, thread_id + 1, 1)
        return [_id_flag(state, thread_id).add_atomically(1).differs(0), thread_id]

    (thread_id,) = repeat(try_next, scalar.index(0))

    def spin(idle: Scalar) -> list[Scalar]:
        call("pause")
        is_called = _has_chunk(_queue(state, thread_id).acquire())
        taken = choose(is_called, lambda: call("take_chunks", state, thread_id, threads), lambda: 0)
        idle = scalar.select(taken > 0, 0, idle + 1)
        return [idle < _IDLE_SPINS, idle]

    repeat(spin, scalar.index(0))
    _id_flag(state, thread_id).release(0)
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
