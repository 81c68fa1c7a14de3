"""Replaces the tensors of a scheduled module by buffers, and their ops by those of `mem`."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.primitives.printing import ShowOp
from pyir.lowering.bufferize import aliasing, copies, mem
from pyir.lowering.bufferize.converter import CONTROL_FLOW, KEEP, Converter, Rule, functions_of
from pyir.lowering.bufferize.mem import Memory
from pyir.lowering.bufferize.scratch import plan_scratch
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.host_calls import HOST_CALL
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import is_tensor, item_size

Size = int | Scalar
Home: TypeAlias = str | ir.Value  # The name of a slot, or a local.


def bufferize(module: ir.Module, memory: Memory) -> None:
    """Convert every function of a module whose containers have been lowered."""
    names = (f"slot_{number}" for number in itertools.count())
    for function in functions_of(module):
        (body,) = structure.blocks(function)
        for operation in structure.operations(body):
            if operation.name == copies.STORE:  # A call that fails then leaves the parameters be.
                operation.move_before(structure.terminator(body))
            elif operation.name.startswith("linalg."):
                raise Unsupported(f"{operation.name} has no kernel; schedule the program first")
        copies.insert_copies(body, memory)
        _Bufferizer(body, memory, names).convert_function()


@dataclass(frozen=True)
class _Stored:
    """A tensor. Without a `home` it is borrowed."""

    buffer: ir.Value
    shape: Sequence[Size]
    home: Home | None = None


def _size(shape: Sequence[Size], type: ir.Type) -> Size:
    return mem.product(shape, item_size(type))


def _result_shape(result: ir.Value) -> list[Size]:
    return mem.shape_of(result.type, aliasing.result_extents(result))


def _is_zero(size: Size) -> bool:
    return (size if isinstance(size, int) else structured.constant_of(size.value)) == 0


class _Bufferizer(Converter):
    def __init__(self, body: ir.Block, memory: Memory, names: Iterator[str]) -> None:
        super().__init__()
        self.body, self.memory, self.names = body, memory, names
        keepers = ("mem.reserve", copies.PUSH) if memory.pushes_references else ("mem.reserve",)
        self.scratch = plan_scratch(body, keepers, self._is_local)
        self.homes: dict[ir.Value, Home] = {}  # Of the values that arrive over an edge.
        self.globals: set[str] = set()
        self.stores: list[ir.Operation] = []
        self.has_committed = False

    def convert_function(self) -> None:
        with ir.InsertionPoint(self.body.operations[0]):
            for argument in self.body.arguments:
                type = argument.type
                indices = [ir.IndexType.get() for n in type.shape if n < 0]
                made = mem.create("from_tensor", [mem.buffer_type(type), *indices], argument)
                buffer, *extents = made.results
                self.forms[argument] = _Stored(buffer, mem.shape_of(type, extents))
        self.convert(self.body)

    def finish(self, last: ir.Operation) -> Any:
        for position, value in enumerate(list(last.operands)):
            result = self._move(self.forms[value], slot := next(self.names), value.type)
            extents = mem.open_extents(value.type, result.shape)
            made = mem.create("to_tensor", [value.type], result.buffer, *extents, slot=slot)
            last.operands[position] = made.result
        self._commit()
        for store in self.stores:
            value, name = store.operands[0], mem.attribute(store, "global")
            if copies.is_loan(store, self.memory):
                mem.create("lend", [], self.forms[value].buffer, to=name)
            else:
                self._move(self.forms[value], name, value.type)
        return KEEP

    def _commit(self) -> None:
        if not self.has_committed:
            mem.create("commit", [])
            self.has_committed = True

    # Homes.

    def _is_local(self, type: ir.Type) -> bool:
        if self.memory.largest_local is None or not type.has_static_shape:
            return False
        return math.prod(type.shape) * item_size(type) <= self.memory.largest_local

    def _new_home(self, type: ir.Type) -> Home:
        if not self._is_local(type):
            return next(self.names)
        with ir.InsertionPoint.at_block_begin(self.body):
            return mem.create("local", [mem.buffer_type(type)], size=_size(type.shape, type)).result

    def _allocate(
        self, home: Home, shape: Sequence[Size], type: ir.Type, is_scratch: bool = False
    ) -> _Stored:
        if not isinstance(home, str):
            return _Stored(home, shape, home)
        unit = math.prod(n for n in shape if isinstance(n, int)) * item_size(type)
        extents = (n for n in shape if not isinstance(n, int))
        options = {"slot": home, "unit": min(unit, mem.TOO_MANY_BYTES), "scratch": is_scratch}
        made = mem.create("alloc", [mem.buffer_type(type)], *extents, **options)
        return _Stored(made.result, shape, home)

    def _held_by(self, home: Home, shape: Sequence[Size], type: ir.Type) -> _Stored:
        if not isinstance(home, str):
            return _Stored(home, shape, home)
        return _Stored(mem.create("slot", [mem.buffer_type(type)], slot=home).result, shape, home)

    def _move(self, source: _Stored, home: Home, type: ir.Type) -> _Stored:
        """Bring a value to `home`. From one slot to another, nothing is copied."""
        if source.home == home:
            return source
        # An empty tensor leaves its new slot the block that it has, as room to grow.
        is_empty = any(map(_is_zero, source.shape))
        if isinstance(home, str) and isinstance(source.home, str) and not is_empty:
            mem.create("move", [], source.buffer, **{"from": source.home, "to": home})
            return replace(source, home=home)
        shape = type.shape if type.has_static_shape else source.shape
        moved = self._allocate(home, shape, type)
        if not is_empty:
            mem.create("copy", [], source.buffer, moved.buffer, 0, _size(shape, type))
        return moved

    # Edges. The open extents cross them, and the tensors are moved.

    def is_converted(self, value: ir.Value) -> bool:
        return is_tensor(value)

    def carried_types(self, receiver: ir.Value) -> list[ir.Type]:
        return [ir.IndexType.get() for n in receiver.type.shape if n < 0]

    def send(
        self, values: Sequence[ir.Value], receivers: Sequence[ir.Value], is_only_sender: bool
    ) -> list[list[ir.Value]]:
        sources = [self.forms[x] for x in values]
        for source, receiver in zip(sources, receivers, strict=True):
            if receiver not in self.homes:
                home = source.home if is_only_sender else self._new_home(receiver.type)
                self.homes[receiver] = home
        moves = [(self.homes[x], x.type) for x in receivers]
        # The values move at once, so one that is in the home of another first steps aside.
        taken = {home for home, _ in moves}
        for i, (home, type) in enumerate(moves):
            if sources[i].home != home and sources[i].home in taken:
                sources[i] = self._move(sources[i], self._new_home(type), type)
        sent = []
        for source, (home, type) in zip(sources, moves, strict=True):
            self._move(source, home, type)
            sent.append([scalar.index(n).value for n in mem.open_extents(type, source.shape)])
        return sent

    def receive(self, receiver: ir.Value, carried: Sequence[ir.Value]) -> _Stored:
        type = receiver.type
        return self._held_by(self.homes[receiver], mem.shape_of(type, carried), type)

    # Ops.

    def new(self, op: ir.Operation) -> _Stored:
        return self._new(op.result)

    def _new(self, result: ir.Value) -> _Stored:
        is_scratch = result in self.scratch
        home = f"scratch_{self.scratch[result]}" if is_scratch else self._new_home(result.type)
        return self._allocate(home, _result_shape(result), result.type, is_scratch)

    def free(self, op: ir.Operation) -> None:
        stored = self.forms[op.operands[0]]
        if isinstance(stored.home, str):
            mem.create("free", [], stored.buffer, slot=stored.home)

    def constant(self, op: ir.Operation) -> Any:
        if not is_tensor(op.result):
            return KEEP
        type = op.result.type
        made = mem.create("constant", [mem.buffer_type(type)], value=op.attributes["value"])
        return _Stored(made.result, type.shape)

    def dispatch(self, op: ir.Operation) -> _Stored:
        counts, operands = op.attributes["operandSegmentSizes"], list(op.operands)
        given = operands[: counts[0] + counts[1]]
        arguments = [self.forms[x].buffer if is_tensor(x) else x for x in given]
        if (target := aliasing.shared_operand(op)) is None:
            arguments.append((result := self.new(op)).buffer)
        elif (result := self.forms[target]).home in self.globals:
            self._commit()
        kernel = op.attributes["entry_points"][0].value[0]
        mem.create("dispatch", [], *arguments, kernel=kernel, type=op.result.type)
        return result

    def clone(self, op: ir.Operation) -> _Stored:
        source, copy = self.forms[op.operands[0]], self.new(op)
        mem.create("copy", [], source.buffer, copy.buffer, 0, _size(copy.shape, op.result.type))
        return copy

    def reshape(self, op: ir.Operation) -> _Stored:
        return replace(self.forms[op.operands[0]], shape=_result_shape(op.result))

    def cast(self, op: ir.Operation) -> _Stored:
        source = self.forms[op.operands[0]]
        pairs = zip(source.shape, op.result.type.shape, strict=True)
        return replace(source, shape=[size if n < 0 else n for size, n in pairs])

    def dim(self, op: ir.Operation) -> ir.Value:
        tensor, axis = op.operands
        return scalar.index(self.forms[tensor].shape[structured.constant_of(axis)]).value

    def extract(self, op: ir.Operation) -> ir.Value:
        tensor, *indices = op.operands
        stored, element = self.forms[tensor], op.result.type
        offset: Size = 0
        for axis, index in enumerate(map(Scalar, indices)):
            offset = index + offset * stored.shape[axis] if axis else index
        offset = _size([offset], tensor.type)
        loaded = mem.create("load", [mem.stored_integer(element)], stored.buffer, offset).result
        return from_index(to_index(Scalar(loaded)), element).value

    @staticmethod
    def _store(buffer: ir.Value, offset: Size, element: ir.Value) -> None:
        integer = from_index(to_index(Scalar(element)), mem.stored_integer(element.type))
        mem.create("store", [], buffer, offset, integer)

    def from_elements(self, op: ir.Operation) -> _Stored:
        new = self.new(op)
        for i, element in enumerate(op.operands):
            self._store(new.buffer, _size([i], op.result.type), element)
        return new

    def load_global(self, op: ir.Operation) -> _Stored:
        self.globals.add(name := mem.attribute(op, "global"))
        return self._held_by(name, op.result.type.shape, op.result.type)

    def show(self, op: ir.Operation) -> None:
        view, x = op.opview, self.forms[op.operands[0]]
        settings = {name: getattr(view, name) for name in ("message", "first_n", "summarize")}
        extents = mem.open_extents(view.x.type, x.shape)
        settings |= {"dtype": view.dtype.name, "type": view.x.type}
        mem.create("print", [], x.buffer, *extents, **settings)

    def host_call(self, op: ir.Operation) -> list[Any]:
        condition, *operands = op.operands
        *results, is_done = op.results
        made = list(map(self._new, results))
        tensors = [*(self.forms[x] for x in operands if is_tensor(x)), *made]
        words = (word for x in tensors for word in (x.buffer, *x.shape))
        call = mem.create(
            "host_call", [is_done.type], condition, *words, call=op.attributes["call"]
        )
        return [*made, call.result]

    # Growables and stacks.

    def reserve(self, op: ir.Operation) -> _Stored:
        old, type = self.forms[op.operands[0]], op.result.type
        shape = [scalar.maximum(Scalar(op.operands[1]), old.shape[0])]
        sizes = (_size(x, type) for x in (old.shape, shape))
        grown = mem.create("grow", [old.buffer.type], old.buffer, *sizes, slot=old.home)
        return _Stored(grown.result, shape, old.home)

    def write(self, op: ir.Operation) -> _Stored:
        growable, start, x = op.operands
        target, offset = self.forms[growable], _size([Scalar(start)], growable.type)
        if is_tensor(x):
            source = self.forms[x]
            size = _size(source.shape, x.type)
            mem.create("copy", [], source.buffer, target.buffer, offset, size)
        else:
            self._store(target.buffer, offset, x)
        return target

    def read(self, op: ir.Operation) -> _Stored:
        source, type, shape = (
            self.forms[op.operands[0]].buffer,
            op.result.type,
            _result_shape(op.result),
        )
        span = (_size(x, type) for x in ([Scalar(op.operands[1])], shape))
        return _Stored(mem.create("view", [source.type], source, *span).result, shape)

    def push(self, op: ir.Operation) -> None:
        operands: list[ir.Value | Size] = []
        for x in op.operands:
            if is_tensor(x):
                operands += [self.forms[x].buffer, _size(self.forms[x].shape, x.type)]
            else:
                operands.append(x)
        mem.create("push", [], *operands)

    def pop(self, op: ir.Operation) -> _Stored:
        type, shape = op.result.type, _result_shape(op.result)
        made = mem.create("pop", [mem.buffer_type(type)], op.operands[0], _size(shape, type))
        return _Stored(made.result, shape)


_RULES: dict[str, Rule] = {
    "arith.constant": _Bufferizer.constant,
    **dict.fromkeys(aliasing.EMPTIES, _Bufferizer.new),
    aliasing.DISPATCH: _Bufferizer.dispatch,
    aliasing.CLONE: _Bufferizer.clone,
    "flow.tensor.reshape": _Bufferizer.reshape,
    "tensor.cast": _Bufferizer.cast,
    "tensor.dim": _Bufferizer.dim,
    "tensor.extract": _Bufferizer.extract,
    "tensor.from_elements": _Bufferizer.from_elements,
    copies.LOAD: _Bufferizer.load_global,
    copies.STORE: lambda b, op: b.stores.append(op),
    "func.return": _Bufferizer.finish,
    HOST_CALL: _Bufferizer.host_call,
    ShowOp.op_name: _Bufferizer.show,
    "mem.free": _Bufferizer.free,
    "mem.reserve": _Bufferizer.reserve,
    "mem.write": _Bufferizer.write,
    aliasing.READ: _Bufferizer.read,
    "mem.read_word": _Bufferizer.extract,
    copies.PUSH: _Bufferizer.push,
    "mem.pop": _Bufferizer.pop,
}
_Bufferizer.rules = CONTROL_FLOW | _RULES
