"""The functions with which resident code gets memory. Those that can fail return 0 if they do.

Blocks stay in their slots from call to call, so a warm call allocates nothing.
"""

from iree.compiler import ir

from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.layout import LARGE, Request, Word
from pyir.lowering.backends.resident.pointers import (
    Address,
    call,
    choose,
    define,
    never_inline,
)
from pyir.lowering.bufferize.mem import WORD
from pyir.lowering.core import scalar
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Operand, Scalar
from pyir.lowering.core.structured import each, repeat, when

_ARENA = 8 * LARGE
_LARGEST_STEP = 1 << 26  # By which a stack grows.

# A stack is a record of these words, and a list of segments. The record ends in an empty segment.
TOP, LIMIT, SEGMENT, FIRST_SEGMENT = 0, 1, 2, 8
PREVIOUS, NEXT, SIZE, SAVED_TOP = range(4)
HEADER = 64
STACK_WORDS = FIRST_SEGMENT + HEADER // WORD


def define_functions() -> None:
    for function in (allocate, release, grow, provide, provide_scratch, extend, next_segment):
        never_inline(define(function))
    for short in (has_elements, copy_bytes, clear_words):
        define(short)


def _size_class(state: Address, size: Scalar) -> tuple[Address, Scalar]:
    """The free list for a small block, and the size of those in it: one of four in each octave."""
    last = scalar.maximum(size, 1) - 1
    zeros = to_index(scalar.apply("math.ctlz", from_index(last, ir.IntegerType.get_signless(64))))
    shift = scalar.maximum(61 - zeros, 3)
    steps = (last >> shift) + 1
    return state.word(shift * 4 + steps + int(Word.FREE)), steps << shift


def release(state: Address, address: Scalar, size: Scalar) -> None:
    def to_runtime() -> None:
        repeat(lambda: [ask(state, Request.RELEASE, address).equals(0)])

    def to_list() -> None:
        free, _ = _size_class(state, size)
        Address.of(address)[0], free[0] = free[0], address

    when(size >= LARGE, to_runtime)
    when((size > 0) & (size < LARGE), to_list)


def allocate(state: Address, size: Scalar) -> Scalar:
    def new_arena() -> None:
        state[Word.ARENA_NEXT] = start = ask(state, Request.ALLOCATE, _ARENA)
        state[Word.ARENA_END] = scalar.select(start.equals(0), 0, start + _ARENA)

    def from_arena(size: Scalar) -> Scalar:
        when(state[Word.ARENA_NEXT] + size + 64 > state[Word.ARENA_END], new_arena)
        mask = scalar.select(size < 64, scalar.index(7), 63)
        start = (state[Word.ARENA_NEXT] + mask) & ~mask
        state[Word.ARENA_NEXT] = scalar.select(start.equals(0), 0, start + size)
        return start

    def from_list(free: Address) -> Scalar:
        first = free[0]
        free[0] = Address.of(first)[0]
        return first

    def small() -> Scalar:
        free, rounded = _size_class(state, size)
        return choose(free[0].equals(0), lambda: from_arena(rounded), lambda: from_list(free))

    return choose(size >= LARGE, lambda: ask(state, Request.ALLOCATE, size), small)


def grow(state: Address, slot: Address, size: Scalar) -> Scalar:
    """Give a slot a larger block. Its contents are lost."""
    capacity = scalar.maximum(size, slot[1] + slot[1] // 2)
    call("release", state, slot[0], slot[1])
    slot[0] = address = call("allocate", state, capacity)
    slot[1] = scalar.select(address.equals(0), 0, capacity)
    return address


def provide(state: Address, slot: Address, size: Scalar) -> Scalar:
    """The slot's block, once it has `size` bytes. An empty tensor gets an address too."""
    return choose(
        slot[1] < size, lambda: call("grow", state, slot, size), lambda: scalar.maximum(slot[0], 64)
    )


def provide_scratch(state: Address, slot: Address, size: Scalar) -> Scalar:
    """The place of a tensor in a block that others of other sizes use before and after it.

    Threads split each tensor in order. In the middle of the block, each half of them keeps to
    its own half, and need not take cache lines from the other, which may be on another die.
    """
    block = call("provide", state, slot, size)
    return scalar.select(block.equals(0), block, block + ((slot[1] - size) >> 1 & -64))


def extend(state: Address, slot: Address, kept: Scalar, size: Scalar) -> Scalar:
    """Like `grow`, but the first bytes are kept."""
    capacity = scalar.maximum(size, scalar.maximum(slot[1] * 2, 512))
    address = call("allocate", state, capacity)

    def move() -> None:
        call("copy_bytes", Address.of(address), Address.of(slot[0]), kept)
        call("release", state, slot[0], slot[1])
        slot[0], slot[1] = address, capacity

    when(address.differs(0), move)
    return address


def next_segment(state: Address, stack: Address, size: Scalar) -> Scalar:
    """Move on to a segment with room for `size` bytes. Nothing that was pushed is copied."""
    current = Address.of(stack[SEGMENT])
    spare = current[NEXT]
    room = choose(spare.equals(0), lambda: -1, lambda: Address.of(spare)[SIZE])

    def replace() -> Scalar:
        doubled = scalar.minimum(scalar.maximum(current[SIZE], room) * 2, _LARGEST_STEP)
        capacity = scalar.maximum(size, scalar.maximum(doubled, 4096))
        address = call("allocate", state, capacity + HEADER)

        def link() -> None:
            Address.of(address)[NEXT] = choose(
                spare.equals(0), lambda: 0, lambda: Address.of(spare)[NEXT]
            )
            Address.of(address)[SIZE], current[NEXT] = capacity, address
            when(spare.differs(0), lambda: call("release", state, spare, room + HEADER))

        when(address.differs(0), link)
        return address

    segment = choose(room < size, replace, lambda: spare)

    def enter() -> None:
        current[SAVED_TOP], Address.of(segment)[PREVIOUS] = stack[TOP], stack[SEGMENT]
        enter_segment(stack, segment, segment + HEADER)

    when(segment.differs(0), enter)
    return segment


def enter_segment(stack: Address, segment: Scalar, top: Scalar) -> None:
    stack[SEGMENT], stack[TOP] = segment, top
    stack[LIMIT] = segment + HEADER + Address.of(segment)[SIZE]


def is_at_bottom(stack: Address) -> Scalar:
    """Whether the present segment is empty."""
    return stack[TOP].equals(stack[SEGMENT] + HEADER)


def has_elements(stack: Address) -> Scalar:
    """Step back over empty segments, and tell whether there is a member."""

    def step_back() -> None:
        previous = Address.of(stack[SEGMENT])[PREVIOUS]
        enter_segment(stack, previous, Address.of(previous)[SAVED_TOP])

    def step() -> list[Scalar]:
        can_step = is_at_bottom(stack) & stack[SEGMENT].differs(stack.word(FIRST_SEGMENT).number)
        when(can_step, step_back)
        return [can_step]

    repeat(step)
    return ~is_at_bottom(stack)


def clear_words(start: Address, size: Scalar) -> None:
    def clear(number: Scalar) -> None:
        start[number] = 0

    each(0, size // WORD, clear)


def copy_bytes(target: Address, source: Address, size: Scalar) -> None:
    """IREE links no C library."""
    start: Operand = 0
    for width in (64, 8, 1):
        type, end = ir.VectorType.get([width], ir.IntegerType.get_signless(8)), size & -width
        each(start, end, lambda i, type=type: (target + i).store((source + i).load(type)), width)  # type: ignore[misc]
        start = end
