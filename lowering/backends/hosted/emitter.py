"""Makes commands of a bufferized function.

Buffers are counted references, so only a scratch slot keeps its block. The other slots are places
in one list, the *frame*. Integers pass through it too, into and out of regions, since IREE's
register allocator lets a 32-bit argument of a branch overwrite half of a 64-bit one.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted import lists
from pyir.lowering.backends.hosted.device import (
    Device,
    call,
    constant_data,
    dispatch,
    hal_type,
    integer_type,
    layout_of,
    no_flags,
    upload,
    view_of,
)
from pyir.lowering.backends.hosted.executables import to_words
from pyir.lowering.backends.hosted.polls import Polls
from pyir.lowering.bufferize import mem
from pyir.lowering.bufferize.converter import Converter, Rule, functions_of
from pyir.lowering.bufferize.mem import TOO_MANY_BYTES, WORD, attribute
from pyir.lowering.codegen.gpu.threads import GRID_WIDTH
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.checks import Messages
from pyir.lowering.core.host_calls import DECLINED, DONE, HostCalls, is_optional
from pyir.lowering.core.indices import from_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create, item_size

# IREE's threads are slow to share out work, so their workgroups are few and large.
_CPU_MERGES, _MOST_CPU_WORKGROUPS = 4, 64


def emit_functions(
    module: ir.Module, kernels: Mapping[str, ir.Attribute], device: Device
) -> tuple[Messages, HostCalls]:
    shared = _Module(module, kernels, device)
    for function in functions_of(module):
        _Emitter(function, shared).convert_function()
    return shared.messages, shared.host_calls


class _Module:
    """What the functions of a module have in common."""

    def __init__(
        self, module: ir.Module, kernels: Mapping[str, ir.Attribute], device: Device
    ) -> None:
        self.kernels, self.device, self.messages = kernels, device, Messages()
        self.host_calls = HostCalls()
        self.scratch: dict[str, int] = {}
        self.globals: set[str] = set()
        for operation in structure.operations(module.body):
            if operation.name == "util.global":
                operation.attributes["type"] = ir.TypeAttr.get(hal_type("buffer"))
                self.globals.add(attribute(operation, "sym_name"))
        self._first = module.body.operations[0]
        self._constants: dict[ir.Attribute, str] = {}

    def constant(self, value: ir.Attribute) -> ir.Value:
        """Each constant gets a global buffer when the module is loaded."""
        length = math.prod(value.type.shape) * item_size(value.type)
        if length == 0:
            return _buffer("allocate", 0)
        if value not in self._constants:
            self._constants[value] = name = f"constant_{len(self._constants)}"
            is_bool = value.type.element_type.width == 1
            with ir.InsertionPoint(self._first):
                structured.declare_global(name, hal_type("buffer"), is_mutable=False)
                with structured.initializer():
                    data = constant_data(structured.bools_as_bytes(value) if is_bool else value)
                    structured.store_global(name, upload(data, 0, length))
        return structured.load_global(self._constants[value], hal_type("buffer"))


def _values(operands: Sequence[ir.Value | Scalar | int]) -> list[ir.Value]:
    return [x if isinstance(x, ir.Value) else scalar.index(x).value for x in operands]


def _buffer(name: str, *arguments: ir.Value | Scalar | int) -> ir.Value:
    return call(name, [hal_type("buffer")], *_values(arguments)).result


def _commands() -> ir.Value:
    return call("commands", [hal_type("command_buffer")]).result


def _is_buffer(value: ir.Value) -> bool:
    return value.type == hal_type("buffer")


def _type_of(buffer: ir.Value) -> ir.Type:
    return lists.list_type("i64") if mem.holds_words(buffer) else hal_type("buffer")


def _byte_count(extents: Sequence[ir.Value], unit: int) -> Scalar:
    """A count that would overflow is too large to allocate, and not small again."""
    total = scalar.index(unit)
    for extent in map(Scalar, extents):
        fits = extent <= scalar.index(TOO_MANY_BYTES) // scalar.maximum(total, 1)
        total = scalar.select(fits, total * extent, TOO_MANY_BYTES)
    return total


def _view(op: ir.Operation, type: ir.Type) -> ir.Value:
    """The buffer view of an op's buffer and extents."""
    buffer, *extents = op.operands
    shape = mem.shape_of(type, extents)
    return view_of(buffer, type, _values(shape), *_values([mem.product(shape, item_size(type))]))


class _Emitter(Converter):
    def __init__(self, function: ir.Operation, module: _Module) -> None:
        super().__init__()
        self.function, self.module, self.is_gpu = function, module, module.device.is_gpu
        (self.body,) = structure.blocks(function)
        self.polls = Polls(may_stop=attribute(function, "sym_name") == "call")
        reads = (op for op in structured.host_operations(self.body) if op.name == "mem.slot")
        names = dict.fromkeys(attribute(op, "slot") for op in reads)
        # The place in the frame of each slot that is read, and of each integer on an edge.
        self.places: dict[Hashable, int] = {
            name: place for place, name in enumerate(x for x in names if x not in module.globals)
        }
        self.loaded_from: dict[ir.Value, int] = {}
        with ir.InsertionPoint(self.body.operations[0]):
            call("begin", [])
            self.frame = lists.new()

    def convert_function(self) -> None:
        """It then takes and returns buffer views."""
        self.convert(self.body)
        with structure.after_definition(self.frame):
            lists.resize(self.frame, len(self.places))
        with ir.InsertionPoint(last := structure.terminator(self.body)):
            call("finish", [])
        types = ([x.type for x in values] for values in (self.body.arguments, last.operands))
        self.function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(*types))
        self.function.attributes["iree.abi.stub"] = ir.UnitAttr.get()

    def from_tensor(self, op: ir.Operation) -> list[ir.Value]:
        view = ir.BlockArgument(op.operands[0])
        type, index = view.type, ir.IndexType.get()
        view.set_type(hal_type("buffer_view"))
        axes = (ir.IntegerAttr.get(index, axis) for axis, n in enumerate(type.shape) if n < 0)
        extents = [create("hal.buffer_view.dim", [index], [view], index=x).result for x in axes]
        operands = [view, *layout_of(type), *_values(mem.shape_of(type, extents))]
        message = ir.StringAttr.get(f"argument {view.arg_number}")
        create("hal.buffer_view.assert", [], operands, message=message)
        return [create("hal.buffer_view.buffer", [hal_type("buffer")], [view]).result, *extents]

    # Control.

    def is_converted(self, value: ir.Value) -> bool:
        return True

    def carried_types(self, receiver: ir.Value) -> list[ir.Type]:
        return []

    def send(
        self, values: Sequence[ir.Value], receivers: Sequence[ir.Value], is_only_sender: bool
    ) -> list[list[ir.Value]]:
        for value, receiver in zip(values, receivers, strict=True):
            if is_only_sender and value in self.loaded_from:
                self.places[receiver] = self.loaded_from[value]
            else:
                lists.store(self.frame, self.places.setdefault(receiver, len(self.places)), value)
        return [[] for _ in values]

    def receive(self, receiver: ir.Value, carried: Sequence[ir.Value]) -> ir.Value:
        value = lists.load(self.frame, self.places[receiver], receiver.type)
        self.loaded_from[value] = self.places[receiver]
        return value

    def loop(self, op: ir.Operation) -> list[Any]:
        body = structure.blocks(op)[1]
        with ir.InsertionPoint(structure.terminator(body)):
            self.polls.after_trip()
        self.polls.loop_depth += 1
        results = self.convert_while(op)
        self.polls.loop_depth -= 1
        return results

    def check(self, op: ir.Operation) -> None:
        """One that fails tells the runtime its message and its numbers, and then ends the call."""
        condition, message = Scalar(op.operands[0]), checks.message_of(op)

        def fail() -> None:
            texts, numbers = structured.split_message(message)
            for word in (scalar.index(self.module.messages.status(texts)), *numbers):
                call("report", [], from_index(word, integer_type(64)).value)
            checks.as_assertion(condition, message)

        structured.when(~condition, fail)

    # Slots.

    def _put(self, slot: str, buffer: ir.Value) -> ir.Value:
        if slot in self.module.globals:
            call("finish", [])  # A check that fails later must not leave the value uncomputed.
            structured.store_global(slot, buffer)
        elif slot in self.places:
            lists.store(self.frame, self.places[slot], buffer)
        return buffer

    def clear(self, slot: str) -> None:
        """The frame must not keep the buffer alive."""
        if slot in self.places:
            self._put(slot, create("util.null", [hal_type("buffer")]).result)

    def slot(self, op: ir.Operation) -> ir.Value:
        if (name := attribute(op, "slot")) in self.module.globals:
            return structured.load_global(name, hal_type("buffer"))
        return lists.load(self.frame, self.places[name], _type_of(op.result))

    def alloc(self, op: ir.Operation) -> ir.Value:
        slot, size = attribute(op, "slot"), _byte_count(list(op.operands), attribute(op, "unit"))
        if "scratch" in op.attributes:
            numbers = self.module.scratch
            return _buffer("scratch", numbers.setdefault(slot, len(numbers)), size)
        if not mem.holds_words(op.result):
            return self._put(slot, _buffer("allocate", size))
        lists.resize(words := lists.new("i64"), size // WORD)
        return self._put(slot, words)

    def grow(self, op: ir.Operation) -> ir.Value:
        buffer, old, new = op.operands
        if _is_buffer(buffer):
            return self._put(attribute(op, "slot"), _buffer("extend", buffer, old, new))
        lists.resize(buffer, Scalar(new) // WORD)
        return buffer

    def move(self, op: ir.Operation) -> None:
        self.clear(attribute(op, "from"))
        self._put(attribute(op, "to"), op.operands[0])

    # Buffers. Those of the host are lists of words.

    def copy(self, op: ir.Operation) -> None:
        source, target, offset, size = op.operands
        if _is_buffer(source):
            call("copy", [], *_values([source, 0, target, offset, size]))
            return

        def copy_word(i: Scalar) -> None:
            lists.store(target, Scalar(offset) // WORD + i, lists.load(source, i, integer_type(64)))

        structured.each(0, Scalar(size) // WORD, copy_word)

    def load(self, op: ir.Operation) -> ir.Value:
        (buffer, offset), type = op.operands, op.result.type
        if not _is_buffer(buffer):
            return lists.load(buffer, Scalar(offset) // WORD, type)
        if self.is_gpu:
            mailbox = structured.load_global("pyir.mailbox", hal_type("buffer"))
            call("copy", [], *_values([buffer, offset, mailbox, 0, type.width // 8]))
            buffer, offset = mailbox, scalar.index(0).value
        call("finish", [])
        # IREE takes a load to have no effects, and would merge it with one from before an update.
        buffer = create("util.optimization_barrier", [buffer.type], [buffer]).result
        return create("hal.buffer.load", [type], [buffer, offset]).result

    def store(self, op: ir.Operation) -> None:
        buffer, offset, integer = op.operands
        if not _is_buffer(buffer):
            lists.store(buffer, Scalar(offset) // WORD, integer)
            return
        size = integer.type.width // 8
        for i, pattern in enumerate(to_words(integer) if size > 4 else [integer]):
            operands = _values([_commands(), buffer, Scalar(offset) + 4 * i, min(size, 4), pattern])
            create("hal.command_buffer.fill_buffer", [], operands, flags=no_flags())

    def dispatch(self, op: ir.Operation) -> None:
        workgroups, work, *arguments = op.operands
        bound = list(filter(_is_buffer, arguments))
        words = [word for x in arguments if not _is_buffer(x) for word in to_words(x)]
        kernel, count = self.module.kernels[attribute(op, "kernel")], Scalar(workgroups)
        if self.is_gpu:  # Its driver refuses an empty command.
            grid = [scalar.minimum(count, GRID_WIDTH), (count + (GRID_WIDTH - 1)) // GRID_WIDTH]
            structured.when(count > 0, lambda: dispatch(_commands(), kernel, grid, words, bound))
        else:
            merged = scalar.minimum(
                (count + (_CPU_MERGES - 1)) // _CPU_MERGES, _MOST_CPU_WORKGROUPS
            )
            dispatch(_commands(), kernel, [merged], words, bound)
        self.polls.after_kernel(Scalar(work))

    def print(self, op: ir.Operation) -> None:
        call("finish", [])
        view = _view(op, attribute(op, "type"))
        create("hal.buffer_view.trace", [], [view], key=op.attributes["message"])

    def host_call(self, op: ir.Operation) -> ir.Value:
        condition, *arguments = op.operands
        word = integer_type(64)

        def ask() -> list[Scalar]:
            call("finish", [])
            for x in arguments:
                if _is_buffer(x):
                    call("add_buffer", [], x)
                else:
                    call("add_extent", [], from_index(Scalar(x), word).value)
            number = scalar.constant(self.module.host_calls.number(op, self.polls.can_stop), word)
            return [Scalar(call("call_routine", [word], number.value).result)]

        declined = scalar.constant(DECLINED, word)
        (answer,) = structured.if_else(Scalar(condition), ask, lambda: [declined])
        if not is_optional(op):
            structured.check(answer.equals(DONE), "this program calls LAPACK, through pyir")
        return answer.equals(DONE).value

    def push(self, op: ir.Operation) -> None:
        stack, members = op.operands[0], mem.pushed_members(op)
        top = lists.size(stack)
        lists.resize(stack, top + len(members))
        for i, (member, _) in enumerate(members):
            lists.store(stack, top + i, member)


_RULES: dict[str, Rule] = {
    "scf.if": _Emitter.convert_if,
    "scf.while": _Emitter.loop,
    **dict.fromkeys(checks.CHECKS, _Emitter.check),
    "mem.commit": lambda e, op: e.polls.commit(),
    "mem.from_tensor": _Emitter.from_tensor,
    "mem.to_tensor": lambda e, op: _view(op, op.result.type),
    "mem.alloc": _Emitter.alloc,
    "mem.constant": lambda e, op: e.module.constant(op.attributes["value"]),
    "mem.grow": _Emitter.grow,
    "mem.move": _Emitter.move,
    "mem.slot": _Emitter.slot,
    "mem.free": lambda e, op: e.clear(attribute(op, "slot")),
    "mem.view": lambda e, op: _buffer("view", *op.operands),
    "mem.copy": _Emitter.copy,
    "mem.load": _Emitter.load,
    "mem.store": _Emitter.store,
    "mem.dispatch": _Emitter.dispatch,
    "mem.host_call": _Emitter.host_call,
    "mem.print": _Emitter.print,
    "mem.next_key": lambda e, op: call("next_key", [op.result.type]).result,
    "mem.stack": lambda e, op: lists.new(),
    "mem.push": _Emitter.push,
    "mem.has_elements": lambda e, op: (lists.size(op.operands[0]) > 0).value,
    "mem.pop": lambda e, op: lists.pop(op.operands[0], _type_of(op.result)),
    "mem.pop_word": lambda e, op: lists.pop(op.operands[0], op.result.type),
}
_Emitter.rules = _RULES
