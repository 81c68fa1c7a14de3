"""Makes machine code of a bufferized function. A buffer becomes an address.

The function finds each argument in the state as an address and a shape, and leaves each result
there as a slot and a shape.
"""

from typing import Any

from iree.compiler import ir
from iree.compiler.dialects import llvm

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.errors import Unsupported
from pyir.lowering.backends.resident import heap
from pyir.lowering.backends.resident.frame import Frame, Size, copy, shorten, write_words
from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.kernels import Kernels
from pyir.lowering.backends.resident.layout import MOST_ARGUMENTS, Layout, Request, Word
from pyir.lowering.backends.resident.pointers import (
    RARELY_RUNS,
    Address,
    call,
    choose,
    declare_constant,
    never_inline,
    pointer_type,
)
from pyir.lowering.backends.resident.polls import Polls
from pyir.lowering.bufferize import mem
from pyir.lowering.bufferize.converter import KEEP, Converter, Rule
from pyir.lowering.bufferize.mem import WORD, attribute
from pyir.lowering.core import checks, structured
from pyir.lowering.core.host_calls import DECLINED, DONE, STOP
from pyir.lowering.core.indices import from_index
from pyir.lowering.core.scalar import Scalar

# Generous bounds on what an op (a local, and spills) and a kernel that LLVM inlines add to the
# frame. Only the pages that a call touches take memory.
_STACK_FOR_AN_OP, _STACK_FOR_A_KERNEL = 1 << 11, 1 << 14


def emit_function(
    function: ir.Operation, code: ir.Module, layout: Layout, kernels: Kernels, is_profiled: bool
) -> None:
    name, (body,) = attribute(function, "sym_name"), structure.blocks(function)
    arguments, last = list(body.arguments), structure.terminator(body)
    places = {"number": len(layout.functions), "arguments": layout.size}
    inputs = {x: layout.reserve(1 + x.type.rank) for x in arguments}
    layout.functions[name] = places | {"results": layout.size}
    for result in last.operands:
        layout.reserve(2 + result.type.rank, attribute(result.owner, "slot"))
    with ir.InsertionPoint(body.operations[0]):
        frame = Frame(body, layout)
        polls = Polls(frame, may_stop=name == "main")
    structure.recreate(last, [frame.constant(0).value])
    _Emitter(frame, polls, code, kernels, inputs, is_profiled).convert(body)
    for _ in arguments:
        body.erase_argument(0)
    for key, _ in list(function.attributes.items()):
        del function.attributes[key]
    type = ir.FunctionType.get([pointer_type()], [ir.IndexType.get()])
    function.attributes["function_type"] = ir.TypeAttr.get(type)
    function.attributes["sym_name"] = ir.StringAttr.get(f"resident_{name}")
    function.attributes["sym_visibility"] = ir.StringAttr.get("private")
    never_inline(function)
    if name != "main":
        function.attributes[RARELY_RUNS] = ir.UnitAttr.get()
    frame.make_blocks()


def _size(value: ir.Value) -> Size:
    known = structured.constant_of(value)
    return Scalar(value) if known is None else known


def _whole_words(size: Size) -> Size:
    return (size + (WORD - 1)) & -WORD


class _Emitter(Converter):
    def __init__(
        self,
        frame: Frame,
        polls: Polls,
        code: ir.Module,
        kernels: Kernels,
        inputs: dict[ir.Value, int],
        is_profiled: bool,
    ) -> None:
        super().__init__()
        self.frame, self.state, self.layout = frame, frame.state, frame.layout
        self.polls, self.code, self.kernels = polls, code, kernels
        self.inputs, self.is_profiled = inputs, is_profiled

    def convert(self, block: ir.Block) -> None:
        self.layout.stack += _STACK_FOR_AN_OP * len(block.operations)
        super().convert(block)
        shorten(block)

    # Control.

    def branch(self, op: ir.Operation) -> Any:
        for block in structure.blocks(op):
            self.convert(block)
        return KEEP

    def loop(self, op: ir.Operation) -> Any:
        outer, trip = self.frame.trip, self.frame.on_stack(WORD)
        trip[0] = 0
        self.frame.trip = trip
        self.branch(op)
        with ir.InsertionPoint(structure.terminator(structure.blocks(op)[1])):
            self.polls.after_trip()
            trip[0] += 1
        self.frame.trip = outer
        return KEEP

    def check(self, op: ir.Operation) -> None:
        self.frame.fail_if(~Scalar(op.operands[0]), checks.message_of(op))

    def commit(self, op: ir.Operation) -> None:
        self.polls.may_stop = False

    def from_tensor(self, op: ir.Operation) -> list[ir.Value]:
        place, shape = self.inputs[op.operands[0]], op.operands[0].type.shape
        extents = (self.state[place + 1 + axis].value for axis, n in enumerate(shape) if n < 0)
        return [Address.of(self.state[place]).value, *extents]

    def to_tensor(self, op: ir.Operation) -> None:
        shape = mem.shape_of(op.result.type, list(op.operands)[1:])
        write_words(self.frame.slot(attribute(op, "slot")).word(2), shape)

    # Slots and buffers.

    def alloc(self, op: ir.Operation) -> ir.Value:
        extents, is_scratch = list(map(Scalar, op.operands)), "scratch" in op.attributes
        name, unit = attribute(op, "slot"), attribute(op, "unit")
        return self.frame.allocate(name, extents, unit, is_scratch).value

    def grow(self, op: ir.Operation) -> ir.Value:
        slot, (_, old, new) = self.frame.slot(attribute(op, "slot")), map(Scalar, op.operands)
        self.frame.call_for_memory(slot[1] < new, "extend", slot, old, new)
        block = Address.of(slot[0])
        if mem.holds_words(op.result):
            call("clear_words", block + old, new - old)
        return block.value

    def move(self, op: ir.Operation) -> None:
        """The two slots exchange their blocks."""
        a, b = (self.frame.slot(attribute(op, side)) for side in ("from", "to"))
        a[0], a[1], b[0], b[1] = b[0], b[1], a[0], a[1]

    def lend(self, op: ir.Operation) -> None:
        self.frame.slot(attribute(op, "to"))[0] = Address(op.operands[0]).number

    def constant(self, op: ir.Operation) -> ir.Value:
        value, names = op.attributes["value"], self.layout.constants
        if value not in names:
            names[value] = f"constant_{len(names)}"
            with ir.InsertionPoint(self.code.body):
                declare_constant(names[value], value)
        return llvm.mlir_addressof(pointer_type(), names[value])

    def copy(self, op: ir.Operation) -> None:
        source, target, offset, size = op.operands
        copy(Address(target) + _size(offset), Address(source), count := _size(size))
        self.polls.count_copy(count)

    def print(self, op: ir.Operation) -> None:
        (buffer, *extents), type = op.operands, attribute(op, "type")
        words = [Address(buffer).number, *mem.shape_of(type, extents)]
        write_words(self.state.word(Word.ARGUMENTS), words)
        ask(self.state, Request.PRINT, len(self.layout.prints))
        names = ("message", "first_n", "summarize", "dtype")
        self.layout.prints.append({x: attribute(op, x) for x in names} | {"rank": type.rank})

    def host_call(self, op: ir.Operation) -> ir.Value:
        condition, *arguments = op.operands
        if len(arguments) > MOST_ARGUMENTS:
            raise Unsupported(f"{locations.describe(op.location)}: the tensors have too many axes")
        number = self.layout.host_calls.number(op, self.polls.may_stop or self.frame.is_in_loop)

        def request() -> Scalar:
            words = [
                Address(x).number if x.type == pointer_type() else Scalar(x) for x in arguments
            ]
            write_words(self.state.word(Word.ARGUMENTS), words)
            return ask(self.state, Request.HOST_CALL, number)

        answer = choose(Scalar(condition), request, lambda: DECLINED)
        self.frame.fail_if(answer.equals(STOP), "the call was stopped")
        return answer.equals(DONE).value

    def next_key(self, op: ir.Operation) -> ir.Value:
        key = self.state[Word.RANDOM]
        self.state[Word.RANDOM] = key + 1
        return from_index(key, op.result.type).value

    # Kernels.

    def dispatch(self, op: ir.Operation) -> None:
        name, state, kernels = attribute(op, "kernel"), self.state, self.kernels
        operands = list(op.operands)
        workgroups, work, arguments = Scalar(operands[0]), Scalar(operands[1]), operands[2:]

        def run() -> list[Scalar]:
            kernels.run(name, arguments, self.frame)
            return []

        def launch() -> list[Scalar]:
            kernels.launch(name, operands, self.frame)
            return []

        start = call("ticks") if self.is_profiled else None
        if structured.constant_of(workgroups.value) == 1:
            run()
        elif self.frame.is_in_loop:
            structured.if_else((workgroups > 1) & (state[Word.THREADS] > 1), launch, run)
        else:
            launch()
        self.layout.stack += _STACK_FOR_A_KERNEL
        if start is not None:
            self._record_time(op, call("ticks") - start, work)
        self.polls.after_kernel(work)

    def _record_time(self, op: ir.Operation, ticks: Scalar, work: Scalar) -> None:
        timer = self.state.word(word := self.layout.reserve(3))
        timer[0], timer[1], timer[2] = timer[0] + ticks, timer[1] + work, timer[2] + 1
        origin, result = locations.describe(op.location), str(attribute(op, "type"))
        self.layout.timers.append(
            {"word": word, "kernel": attribute(op, "kernel"), "op": origin, "result": result}
        )

    # Stacks. The members of one push lie in one segment.

    def stack(self, op: ir.Operation) -> ir.Value:
        record = self.state.word(self.layout.reserve(heap.STACK_WORDS))
        first = record.word(heap.FIRST_SEGMENT).number
        heap.enter_segment(record, first, first + heap.HEADER)
        return record.value

    def push(self, op: ir.Operation) -> None:
        record = Address(op.operands[0])
        members = [(x, None if n is None else _size(n.value)) for x, n in mem.pushed_members(op)]
        spans = [WORD if size is None else _whole_words(size) for _, size in members]
        total = sum(spans)
        is_full = record[heap.TOP] + total > record[heap.LIMIT]
        self.frame.call_for_memory(is_full, "next_segment", record, total)
        top = Address.of(record[heap.TOP])
        record[heap.TOP] += total
        for (member, size), span in zip(members, spans, strict=True):
            if size is None:
                top[0] = Scalar(member)
            else:
                copy(top, Address(member), size)
            top += span

    def has_elements(self, op: ir.Operation) -> ir.Value:
        record = Address(op.operands[0])
        answer = choose(heap.is_at_bottom(record), lambda: call("has_elements", record), lambda: 1)
        return answer.differs(0).value


def _pop(op: ir.Operation, size: Size) -> Address:
    record = Address(op.operands[0])
    record[heap.TOP] = top = record[heap.TOP] - _whole_words(size)
    return Address.of(top)


def _at(op: ir.Operation) -> Address:
    return Address(op.operands[0]) + _size(op.operands[1])


_RULES: dict[str, Rule] = {
    "scf.if": _Emitter.branch,
    "scf.while": _Emitter.loop,
    **dict.fromkeys(checks.CHECKS, _Emitter.check),
    "mem.commit": _Emitter.commit,
    "mem.from_tensor": _Emitter.from_tensor,
    "mem.to_tensor": _Emitter.to_tensor,
    "mem.alloc": _Emitter.alloc,
    "mem.local": lambda e, op: e.frame.on_stack(attribute(op, "size")).value,
    "mem.constant": _Emitter.constant,
    "mem.grow": _Emitter.grow,
    "mem.move": _Emitter.move,
    "mem.lend": _Emitter.lend,
    "mem.slot": lambda e, op: Address.of(e.frame.slot(attribute(op, "slot"))[0]).value,
    "mem.free": lambda e, op: None,  # The slot keeps its block.
    "mem.view": lambda e, op: _at(op).value,
    "mem.copy": _Emitter.copy,
    "mem.load": lambda e, op: _at(op).load(op.result.type).value,
    "mem.store": lambda e, op: _at(op).store(Scalar(op.operands[2])),
    "mem.dispatch": _Emitter.dispatch,
    "mem.host_call": _Emitter.host_call,
    "mem.print": _Emitter.print,
    "mem.next_key": _Emitter.next_key,
    "mem.stack": _Emitter.stack,
    "mem.push": _Emitter.push,
    "mem.has_elements": _Emitter.has_elements,
    "mem.pop": lambda e, op: _pop(op, _size(op.operands[1])).value,
    "mem.pop_word": lambda e, op: _pop(op, WORD)[0].value,
}
_Emitter.rules = _RULES
