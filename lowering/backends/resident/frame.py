"""One resident function while it is built: its blocks, its way out on failure, and its memory."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from iree.compiler import ir
from iree.compiler.dialects import cf, func

from pyir.lowering.backends.resident.layout import MOST_ARGUMENTS, Layout, Word
from pyir.lowering.backends.resident.pointers import Address, call, choose, declare, pointer_type
from pyir.lowering.bufferize.dispatches import TOO_MANY_BYTES, item_size
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Operand, Scalar

Size = int | Scalar

# A tensor up to this size lives on the stack, from where LLVM may move it into registers.
_SMALL = 512
_NO_MEMORY = "there is not enough memory"


@dataclass(frozen=True)
class Slot:
    """A block that grows as needed. `word` is the slot's place in the state."""

    word: int


Home = Slot | Address


@dataclass(frozen=True)
class Stored:
    """A tensor, or an array, whose one size is its length. Without a `home` it is borrowed."""

    address: Address
    sizes: Sequence[Size]
    home: Home | None = None


def is_small(type: ir.Type) -> bool:
    is_static = isinstance(type, ir.RankedTensorType) and type.has_static_shape
    return is_static and math.prod(type.shape) * item_size(type) <= _SMALL


def byte_count(sizes: Sequence[Size], type: ir.Type) -> Size:
    """For a tensor that exists, so that the product cannot overflow."""
    known = item_size(type) * math.prod(size for size in sizes if isinstance(size, int))
    return math.prod((size for size in sizes if isinstance(size, Scalar)), start=known)


def _is_addressable(sizes: Sequence[Size], type: ir.Type) -> Scalar:
    wide = ir.F64Type.get()
    words = (scalar.index(n).convert("index_cast", ir.IntegerType.get_signless(64)) for n in sizes)
    factors = (word.convert("sitofp", wide) for word in words)
    return math.prod(factors, start=scalar.constant(item_size(type), wide)) < float(TOO_MANY_BYTES)


def copy(target: Address, source: Address, size: Size) -> None:
    if isinstance(size, int) and size <= _SMALL:
        count, is_volatile = (
            scalar.constant(n, ir.IntegerType.get_signless(w)).value
            for n, w in ((size, 64), (0, 1))
        )
        structured.intrinsic(
            "llvm.memcpy.inline", [], target.value, source.value, count, is_volatile
        )
    else:
        call("copy_bytes", target, source, size)


class Frame:
    """Use it as a context: ops go to the end of its present block."""

    def __init__(self, name: str, layout: Layout) -> None:
        self.layout = layout
        self._entry = declare(name, [pointer_type()], [ir.IndexType.get()])
        self.state = Address(self._entry.arguments[0])
        self._failure = self.new_block([ir.IndexType.get()] * 2)
        with ir.InsertionPoint(self._failure):
            status, trip = map(Scalar, self._failure.arguments)
            self.state[Word.TRIP] = trip
            func.return_([status.value])
        self._place = ir.InsertionPoint(self._entry)
        self.trip: Operand = -1  # Of the innermost loop.

    def __enter__(self) -> "Frame":
        self._place.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._place.__exit__(None, None, None)

    @property
    def is_in_loop(self) -> bool:
        """Code that runs once is kept short, for the compile's sake, and code in a loop fast."""
        return isinstance(self.trip, Scalar)

    # Control flow.

    def new_block(self, types: Sequence[ir.Type] = ()) -> ir.Block:
        return self._entry.region.blocks.append(*types)

    def go_on_in(self, block: ir.Block) -> None:
        self.__exit__()
        self._place = ir.InsertionPoint(block)
        self.__enter__()

    def check(self, condition: Scalar, message: structured.Message) -> None:
        """End the call with `message`, unless `condition` holds."""
        texts, numbers = structured.split_message(message)
        failed = [scalar.index(n).value for n in (self.layout.messages.status(texts), self.trip)]
        failure = self._failure
        if numbers:
            assert len(numbers) <= MOST_ARGUMENTS
            with ir.InsertionPoint(failure := self.new_block([x.type for x in failed])):
                write_shape(self.state.word(Word.ARGUMENTS), numbers)
                cf.br(list(failure.arguments), self._failure)
        rest = self.new_block()
        cf.cond_br(condition.value, [], failed, rest, failure, branch_weights=[2000, 1])
        self.go_on_in(rest)

    def get_memory(self, is_needed: Scalar, get: Callable[[], Scalar]) -> None:
        self.check(choose(is_needed, get, lambda: 1).differs(0), _NO_MEMORY)

    # Memory.

    def on_stack(self, size: int) -> Address:
        with ir.InsertionPoint.at_block_begin(self._entry):
            return Address.on_stack(size)

    def new_slot(self, name: Hashable = None) -> Slot:
        return Slot(self.layout.reserve(2, name))

    def new_home(self, type: ir.Type) -> Home:
        if is_small(type):
            return self.on_stack(math.prod(type.shape) * item_size(type))
        return self.new_slot()

    def address_of(self, home: Home) -> Address:
        return Address.of(self.state[home.word]) if isinstance(home, Slot) else home

    def reserve(self, slot: Address, size: Size, grow: str = "grow") -> Address:
        """The slot's block, once it has `size` bytes."""
        self.get_memory(slot[1] < size, lambda: call(grow, self.state, slot, size))
        return Address.of(slot[0])

    def allocate(
        self, home: Home, sizes: Sequence[Size], type: ir.Type, is_scratch: bool = False
    ) -> Stored:
        if isinstance(home, Address):
            return Stored(home, sizes, home)
        size = byte_count(sizes, type)
        if not isinstance(size, int) or size >= TOO_MANY_BYTES:
            size = size if isinstance(size, Scalar) else TOO_MANY_BYTES
            size = scalar.select(_is_addressable(sizes, type), scalar.index(size), TOO_MANY_BYTES)
        slot = self.state.word(home.word)
        if self.is_in_loop:
            return Stored(self.reserve(slot, size), sizes, home)
        self.check(call("provide", self.state, slot, size).differs(0), _NO_MEMORY)
        address = call("centre", slot, size) if is_scratch else slot[0]
        return Stored(Address.of(address), sizes, home)

    def move(self, source: Stored, home: Home, type: ir.Type) -> Stored:
        """Bring a value to `home`. Two slots exchange their blocks, so that nothing is copied."""
        if source.home == home:
            return source
        if isinstance(home, Slot) and isinstance(source.home, Slot):
            a, b = (self.state.word(slot.word) for slot in (home, source.home))
            a[0], a[1], b[0], b[1] = b[0], b[1], a[0], a[1]
            return Stored(source.address, source.sizes, home)
        sizes = type.shape if is_small(type) else source.sizes
        moved = self.allocate(home, sizes, type)
        copy(moved.address, source.address, byte_count(sizes, type))
        return moved

    def move_all(
        self, sources: Sequence[Stored], homes: Sequence[Home], types: Sequence[ir.Type]
    ) -> None:
        """Move values at once: one may be in the home to which another goes."""
        parked = [
            self.move(source, self.new_home(type), type)
            if source.home != home and source.home in homes
            else source
            for source, home, type in zip(sources, homes, types, strict=True)
        ]
        for source, home, type in zip(parked, homes, types, strict=True):
            self.move(source, home, type)


def write_shape(place: Address, sizes: Sequence[Size]) -> None:
    for axis, size in enumerate(sizes):
        place[axis] = size


def read_shape(place: Address, type: ir.Type) -> list[Size]:
    return [place[axis] if n == structured.DYNAMIC else n for axis, n in enumerate(type.shape)]
