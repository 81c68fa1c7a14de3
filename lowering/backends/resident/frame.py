"""One resident function while it is built: its way out on failure, and its memory."""

import math
from collections.abc import Sequence
from itertools import pairwise

from iree.compiler import ir
from iree.compiler.dialects import cf
from iree.compiler.passmanager import PassManager

from pyir.dialects_td.core import structure
from pyir.lowering.backends.resident.layout import MOST_ARGUMENTS, Layout, Word
from pyir.lowering.backends.resident.pointers import Address, call, pointer_type
from pyir.lowering.bufferize.mem import TOO_MANY_BYTES, product
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create

Size = int | Scalar

# A tensor up to this size lives on the stack, from where LLVM may move it into registers.
LARGEST_LOCAL = 512
_NO_MEMORY = "there is not enough memory"
_BRANCHES_IN_A_BLOCK = 16


def copy(target: Address, source: Address, size: Size) -> None:
    if isinstance(size, int) and size <= LARGEST_LOCAL:
        count = scalar.constant(size, ir.IntegerType.get_signless(64)).value
        is_volatile = scalar.constant(0, ir.IntegerType.get_signless(1)).value
        structured.intrinsic(
            "llvm.memcpy.inline", [], target.value, source.value, count, is_volatile
        )
    else:
        call("copy_bytes", target, source, size)


def write_words(place: Address, words: Sequence[Size]) -> None:
    for number, word in enumerate(words):
        place[number] = word


def _byte_count(extents: Sequence[Scalar], unit: int) -> Scalar:
    """A count that would overflow is too large to allocate, and not small again."""
    if len(extents) == 1:
        return scalar.minimum(extents[0], TOO_MANY_BYTES // max(unit, 1)) * unit
    wide, word = ir.F64Type.get(), ir.IntegerType.get_signless(64)
    factors = (n.convert("index_cast", word).convert("sitofp", wide) for n in extents)
    fits = math.prod(factors, start=scalar.constant(unit, wide)) < float(TOO_MANY_BYTES)
    return scalar.select(fits, product(extents, unit), TOO_MANY_BYTES)


def shorten(block: ir.Block) -> None:
    """Cut a long block up. At each `scf` op, the conversion moves all the rest of its block."""
    *operations, last = structure.operations(block)
    branches = [i for i, op in enumerate(operations) if op.name.startswith("scf.")]
    if len(cuts := branches[::_BRANCHES_IN_A_BLOCK]) < 2:
        return
    with ir.InsertionPoint(last):
        whole = create("scf.execute_region", [x.type for x in last.operands], regions=1)
    part = whole.regions[0].blocks.append()
    for start, end in pairwise([*cuts, len(operations)]):
        for operation in operations[start:end]:
            part.append(operation)
        with ir.InsertionPoint(part):
            cf.br([], part := part.create_after())
    with ir.InsertionPoint(part):
        create("scf.yield", [], last.operands)
    for position, result in enumerate(whole.results):
        last.operands[position] = result


class Frame:
    """The function takes the state and returns its status. Make this at the start of its body."""

    def __init__(self, body: ir.Block, layout: Layout) -> None:
        self.body, self.layout = body, layout
        self.state = Address(body.add_argument(pointer_type(), ir.Location.current))
        self.state[Word.TRIP] = -1
        self.trip: Address | None = None  # The counter of the innermost loop.
        self._returns: list[ir.Operation] = []
        self._constants: dict[int, Scalar] = {}
        self._sizes: dict[tuple[object, ...], Scalar] = {}

    @property
    def is_in_loop(self) -> bool:
        """Code that runs once is kept short, for the compile's sake, and code in a loop fast."""
        return self.trip is not None

    def constant(self, number: int) -> Scalar:
        if number not in self._constants:
            with ir.InsertionPoint.at_block_begin(self.body):
                self._constants[number] = scalar.index(number)
        return self._constants[number]

    # Failure.

    def fail_if(self, condition: Scalar, message: structured.Message) -> None:
        """`scf` has no early return, so the function is not valid until `make_blocks`."""
        texts, numbers = structured.split_message(message)
        assert len(numbers) <= MOST_ARGUMENTS
        with structured.region(create("scf.if", [], [condition.value], regions=2)):
            end = create("scf.yield", [])
        with ir.InsertionPoint(end):
            for number, word in enumerate(numbers, Word.ARGUMENTS):
                self.state[number] = word
            if self.trip is not None:
                self.state[Word.TRIP] = self.trip[0]
            status = self.constant(self.layout.messages.status(texts))
            self._returns.append(create("func.return", [], [status.value]))

    def fail_if_zero(self, answer: Scalar, message: str = _NO_MEMORY) -> None:
        self.fail_if(answer.equals(self.constant(0)), message)

    def make_blocks(self) -> None:
        """Replace `scf` by branches, and cut off those that follow a failure."""
        function = self.body.owner.operation
        passes = PassManager.parse("func.func(convert-scf-to-cf)")
        passes.enable_verifier(False)
        passes.run(function)
        rarely = ir.DenseI32ArrayAttr.get([1, 2000])
        for block in (early.block for early in self._returns):
            structure.terminator(block).erase()
            structure.terminator(block.predecessors[0]).attributes["branch_weights"] = rarely

    # Memory.

    def on_stack(self, size: int) -> Address:
        with ir.InsertionPoint.at_block_begin(self.body):
            return Address.on_stack(size)

    def slot(self, name: str) -> Address:
        return self.state.word(self.layout.reserve(2, name))

    def allocate(
        self, name: str, extents: Sequence[Scalar], unit: int, is_scratch: bool
    ) -> Address:
        slot, size = self.slot(name), self._size(extents, unit)
        if self.is_in_loop:
            self.call_for_memory(slot[1] < size, "grow", slot, size)
            return Address.of(slot[0])
        address = call("provide_scratch" if is_scratch else "provide", self.state, slot, size)
        self.fail_if_zero(address)
        return Address.of(address)

    def call_for_memory(self, is_needed: Scalar, name: str, *arguments: Address | Size) -> None:
        """Call a function of `heap.py`, if that is needed."""
        structured.when(is_needed, lambda: self.fail_if_zero(call(name, self.state, *arguments)))

    def _size(self, extents: Sequence[Scalar], unit: int) -> Scalar:
        if not extents:
            return self.constant(unit)
        key = (ir.InsertionPoint.current.block, unit, *(n.value for n in extents))
        if key not in self._sizes:
            self._sizes[key] = _byte_count(extents, unit)
        return self._sizes[key]
