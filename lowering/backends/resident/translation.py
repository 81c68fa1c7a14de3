"""Translates a scheduled function, op for op, into one that runs on the device.

It finds each argument in the state as an address and a shape, and leaves each result there as a
slot and a shape. It returns its status.
"""

from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir
from iree.compiler.dialects import cf, func, llvm

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.ops.containers.arrays import AssignArrayOp
from pyir.dialects_td.primitives import stacks
from pyir.dialects_td.primitives.arrays import (
    ArrayHasOp,
    ArrayLengthOp,
    ArrayReadOp,
    ArraySetOp,
    ArrayTruncateOp,
    CreateArrayOp,
)
from pyir.dialects_td.primitives.printing import ShowOp
from pyir.dialects_td.primitives.random import NextKeyOp
from pyir.lowering.backends.resident.containers import Arrays, Stack
from pyir.lowering.backends.resident.frame import (
    Frame,
    Home,
    Size,
    Slot,
    Stored,
    byte_count,
    copy,
    is_small,
    read_shape,
    write_shape,
)
from pyir.lowering.backends.resident.host import ask
from pyir.lowering.backends.resident.kernels import Kernels
from pyir.lowering.backends.resident.layout import Layout, Request, Word
from pyir.lowering.backends.resident.ownership import MOVERS, is_array, is_loan, is_stored
from pyir.lowering.backends.resident.pointers import Address, call, declare_constant, pointer_type
from pyir.lowering.backends.resident.polls import FUEL, Polls
from pyir.lowering.bufferize import copies, dispatches
from pyir.lowering.bufferize.buffers import is_tensor
from pyir.lowering.bufferize.scratch import assign_scratch
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.indices import from_index, to_index

# Generous bounds on what a value (three small homes for a carry, and spills) and a kernel that LLVM
# inlines add to the frame. Only the pages that a call touches take memory.
_STACK_FOR_A_VALUE, _STACK_FOR_A_KERNEL = 1 << 11, 1 << 14


def translate(
    function: ir.Operation, code: ir.Module, layout: Layout, kernels: Kernels, is_profiled: bool
) -> None:
    name, (body,) = function.attributes["sym_name"].value, structure.blocks(function)
    with Frame(f"resident_{name}", layout) as frame:
        polls = Polls(frame, may_stop=name == "main")
        translator = _Translator(frame, polls, code, kernels, body, is_profiled)
        places = {"number": len(layout.functions), "arguments": layout.size}
        for argument in body.arguments:
            place = frame.state.word(layout.reserve(1 + argument.type.rank))
            translator.stored[argument] = Stored(
                Address.of(place[0]), read_shape(place.word(1), argument.type)
            )
        results = translator.block(body)
        slots = [Slot(layout.reserve(2 + result.type.rank)) for result in results]
        layout.functions[name] = places | {"results": slots[0].word if slots else 0}
        translator.finish(results, slots)


class _Translator:
    def __init__(
        self,
        frame: Frame,
        polls: Polls,
        code: ir.Module,
        kernels: Kernels,
        body: ir.Block,
        is_profiled: bool,
    ) -> None:
        self.frame = frame
        self.polls = polls
        self.code = code
        self.kernels = kernels
        self.is_profiled = is_profiled
        self.scalars: dict[ir.Value, ir.Value] = {}
        self.stored: dict[ir.Value, Stored] = {}
        self.stacks: dict[ir.Value, Stack] = {}
        self.writes: list[tuple[Slot, ir.Value]] = []
        self.loans: list[tuple[Slot, ir.Value]] = []
        self.scratch = assign_scratch(body, MOVERS, lambda value: is_small(value.type))
        ranks = (value.type.rank for value in structure.values(body) if is_tensor(value))
        self.arrays = Arrays(frame, max(ranks, default=0))

    def block(self, block: ir.Block) -> list[ir.Value]:
        """Translate all but the terminator, and return its operands."""
        *operations, last = structure.operations(block)
        for operation in operations:
            self.frame.layout.stack += _STACK_FOR_A_VALUE * len(operation.results)
            if operation.name in _RULES and (
                operation.name != "arith.constant" or is_tensor(operation.result)
            ):
                self._bind(operation.results, _RULES[operation.name](self, operation.opview))
            elif any(map(is_stored, [*operation.operands, *operation.results])):
                raise Unsupported(f"{operation.name} has no kernel; schedule the program first")
            else:
                structure.clone(operation, self.scalars)
        return list(last.operands)

    def finish(self, results: Sequence[ir.Value], slots: Sequence[Slot]) -> None:
        """Parameters change last, so that a call which fails leaves them as they were."""
        for slot, value in zip(slots, results, strict=True):
            write_shape(self.frame.state.word(slot.word + 2), self.stored[value].sizes)
        for slot, value in [*zip(slots, results, strict=True), *self.writes]:
            self.frame.move(self.stored[value], slot, value.type)
        for slot, value in self.loans:
            self.frame.state[slot.word] = self.stored[value].address.number
        func.return_([scalar.index(0).value])

    def _bind(self, values: Sequence[ir.Value], made: Any) -> None:
        made = made if isinstance(made, list) else [] if made is None else [made]
        for value, new in zip(values, made, strict=True):
            if isinstance(new, Stored):
                self.stored[value] = new
            elif isinstance(new, Stack):
                self.stacks[value] = new
            else:
                self.scalars[value] = new.value

    def _get(self, value: ir.Value) -> Any:
        return self.stored[value] if is_stored(value) else Scalar(self.scalars[value])

    def _sizes(self, op: ir.OpView) -> list[Size]:
        return [n if isinstance(n, int) else self._get(n) for n in dispatches.result_sizes(op)]

    # Control flow. Integers and extents cross an edge as block arguments, and tensors are moved.

    def _homes(self, values: Sequence[ir.Value]) -> list[Home]:
        return [self.frame.new_home(value.type) for value in values if is_stored(value)]

    @staticmethod
    def _open_axes(value: ir.Value) -> list[int]:
        return [0] if is_array(value) else [i for i, n in enumerate(value.type.shape) if n < 0]

    def _edge(self, receivers: Sequence[ir.Value], *more: ir.Type) -> ir.Block:
        index, types = ir.IndexType.get(), []
        for value in receivers:
            types += [index] * len(self._open_axes(value)) if is_stored(value) else [value.type]
        return self.frame.new_block([*types, *more])

    def _send(
        self, values: Sequence[ir.Value], homes: Sequence[Home], edge: ir.Block, *more: Scalar
    ) -> None:
        moved = list(filter(is_stored, values))
        self.frame.move_all([self.stored[x] for x in moved], homes, [x.type for x in moved])
        passed: list[Size] = []
        for value in values:
            sent = self._get(value)
            passed += (
                [sent.sizes[i] for i in self._open_axes(value)] if is_stored(value) else [sent]
            )
        cf.br([scalar.index(x).value for x in (*passed, *more)], edge)

    def _receive(
        self, receivers: Sequence[ir.Value], homes: Sequence[Home], edge: ir.Block
    ) -> list[Any]:
        self.frame.go_on_in(edge)
        passed, remaining = map(Scalar, edge.arguments), iter(homes)

        def receive(value: ir.Value) -> Stored | Scalar:
            if not is_stored(value):
                return next(passed)
            shape, home = [-1] if is_array(value) else value.type.shape, next(remaining)
            return Stored(
                self.frame.address_of(home), [next(passed) if n < 0 else n for n in shape], home
            )

        return list(map(receive, receivers))

    def _if(self, op: ir.OpView) -> list[Any]:
        results, regions = list(op.results), structure.blocks(op)
        homes, end = self._homes(results), self._edge(results)
        starts = [self.frame.new_block() for _ in regions]
        cf.cond_br(self.scalars[op.condition], [], [], starts[0], [*starts, end][1])
        for start, block in zip(starts, regions, strict=True):
            self.frame.go_on_in(start)
            self._send(self.block(block), homes, end)
        return self._receive(results, homes, end)

    def _while(self, op: ir.OpView) -> list[Any]:
        frame, (header, body), outer_trip = self.frame, structure.blocks(op), self.frame.trip
        carries = list(header.arguments)
        homes, start = self._homes(carries), self._edge(carries, ir.IndexType.get())
        self._send(list(op.operands), homes, start, scalar.index(0))
        self._bind(carries, self._receive(carries, homes, start))
        frame.trip = trip = Scalar(start.arguments[len(start.arguments) - 1])
        condition, *forwarded = self.block(header)
        again, end = frame.new_block(), frame.new_block()
        cf.cond_br(self.scalars[condition], [], [], again, end)
        frame.go_on_in(again)
        self._bind(list(body.arguments), list(map(self._get, forwarded)))
        following = self.block(body)
        self.polls.after_trip()
        self._send(following, homes, start, trip + 1)
        frame.go_on_in(end)
        frame.trip = outer_trip
        return list(map(self._get, forwarded))

    def _assert(self, op: ir.OpView) -> None:
        parts = checks.message_of(op.operation)
        message = [x if isinstance(x, str) else self._get(x.value) for x in parts]
        self.frame.check(self._get(op.operands[0]), message)

    # Tensors.

    def _new(self, op: ir.OpView) -> Stored:
        frame, result = self.frame, op.result
        is_shared = result in self.scratch
        home = frame.new_slot(self.scratch[result]) if is_shared else frame.new_home(result.type)
        return frame.allocate(home, self._sizes(op), result.type, is_shared)

    def _dispatch(self, op: ir.OpView) -> Stored:
        target, state = dispatches.shared_operand(op.operation), self.frame.state
        result = self._new(op) if target is None else self.stored[target]
        arguments = [self.stored[x].address if is_tensor(x) else self._get(x) for x in op.arguments]
        arguments += [result.address] * (target is None)
        name, (workgroups, work) = dispatches.kernel_name(op), map(self._get, op.workload)
        start = call("ticks") if self.is_profiled else None
        if structured.constant_of(op.workload[0]) == 1:
            self.kernels.run(name, arguments)
        elif not self.frame.is_in_loop:
            self.kernels.launch(name, arguments, state, workgroups, work)
        else:
            structured.if_else(
                (workgroups > 1) & (state[Word.THREADS] > 1),
                lambda: self.kernels.launch(name, arguments, state, workgroups, work) or [],  # type: ignore[func-returns-value]
                lambda: self.kernels.run(name, arguments) or [],  # type: ignore[func-returns-value]
            )
        self.frame.layout.stack += _STACK_FOR_A_KERNEL
        if start is not None:
            self._record_time(op, call("ticks") - start, work)
        if copies.overwrites_parameter(op.operation):
            self.polls.may_stop = False
        self.polls.after_kernel(work)
        return result

    def _record_time(self, op: ir.OpView, ticks: Scalar, work: Scalar) -> None:
        layout = self.frame.layout
        timer = self.frame.state.word(word := layout.reserve(3))
        timer[0], timer[1], timer[2] = timer[0] + ticks, timer[1] + work, timer[2] + 1
        origin, shape = locations.describe(op.location), str(op.result.type)
        layout.timers.append(
            {"word": word, "kernel": dispatches.kernel_name(op), "op": origin, "result": shape}
        )

    def _clone(self, op: ir.OpView) -> Stored:
        new = self._new(op)
        size = byte_count(new.sizes, op.result.type)
        copy(new.address, self.stored[op.operands[0]].address, size)
        self.polls.count(size)
        return new

    def _reshape(self, op: ir.OpView) -> Stored:
        source = self.stored[op.operands[0]]
        return Stored(source.address, self._sizes(op), source.home)

    def _constant(self, op: ir.OpView) -> Stored:
        value, name = op.attributes["value"], f"constant_{len(self.code.body.operations)}"
        with ir.InsertionPoint(self.code.body):
            declare_constant(name, value)
        return Stored(Address(llvm.mlir_addressof(pointer_type(), name)), op.result.type.shape)

    def _element(self, tensor: ir.Value, indices: Sequence[Scalar] = ()) -> Scalar:
        stored, offset, element = self.stored[tensor], scalar.index(0), tensor.type.element_type
        for index, size in zip(indices, stored.sizes, strict=False):
            offset = offset * size + index
        size = dispatches.item_size(tensor.type)
        loaded = (stored.address + offset * size).load(ir.IntegerType.get_signless(8 * size))
        return from_index(to_index(loaded), element)

    def _extract(self, op: ir.OpView) -> Scalar:
        return self._element(op.tensor, list(map(self._get, op.indices)))

    def _holding(self, elements: Sequence[Scalar], result: ir.Value) -> Stored:
        size, type = dispatches.item_size(result.type), result.type
        new = self.frame.allocate(self.frame.new_home(type), type.shape, type)
        for i, element in enumerate(elements):
            (new.address + i * size).store(
                from_index(to_index(element), ir.IntegerType.get_signless(8 * size))
            )
        return new

    def _global(self, op: ir.OpView) -> Slot:
        return self.frame.new_slot(op.attributes["global"].value)

    def _load(self, op: ir.OpView) -> Stored:
        slot = self._global(op)
        return Stored(self.frame.address_of(slot), op.result.type.shape, slot)

    def _store(self, op: ir.OpView) -> None:
        changes = self.loans if is_loan(op) else self.writes
        changes.append((self._global(op), op.operands[0]))

    # Arrays, stacks and the rest.

    def _index(self, tensor: ir.Value) -> Scalar:
        return to_index(self._element(tensor))

    def _set(self, op: ir.OpView) -> Stored:
        item, type = (None, None) if op.x is None else (self.stored[op.x], op.x.type)
        if item is not None:
            self.polls.count(byte_count(item.sizes, type))
        return self.arrays.set(self.stored[op.array], self._index(op.i), item, type)

    def _copy_array(self, op: ir.OpView) -> Stored:
        self.polls.count(FUEL)  # Its items may have any size.
        return self.arrays.copy(self.stored[op.x])

    def _truncate(self, op: ir.OpView) -> Stored:
        array = self.stored[op.array]
        return Stored(
            array.address, [scalar.minimum(self._index(op.count), array.sizes[0])], array.home
        )

    def _next_key(self, op: ir.OpView) -> Stored:
        key = self.frame.state[Word.RANDOM]
        self.frame.state[Word.RANDOM] = key + 1
        return self._holding([key], op.out)

    def _show(self, op: ir.OpView) -> None:
        frame, x = self.frame, self.stored[op.x]
        write_shape(frame.state.word(Word.ARGUMENTS), [x.address.number, *x.sizes])
        ask(frame.state, Request.PRINT, len(frame.layout.prints))
        settings = {name: getattr(op, name) for name in ("message", "first_n", "summarize")}
        frame.layout.prints.append(settings | {"dtype": op.dtype.name, "rank": op.x.type.rank})


def _place(op: ir.OpView) -> str:
    return locations.describe(locations.origin(op.operation))


def _types(values: Sequence[ir.Value]) -> list[ir.Type]:
    return [value.type for value in values]


_RULES: dict[str, Callable[[_Translator, Any], Any]] = {
    "arith.constant": _Translator._constant,
    **dict.fromkeys(checks.CHECKS, _Translator._assert),
    "flow.dispatch": _Translator._dispatch,
    "flow.tensor.clone": _Translator._clone,
    "flow.tensor.reshape": _Translator._reshape,
    "scf.if": _Translator._if,
    "scf.while": _Translator._while,
    "tensor.cast": lambda t, op: t.stored[op.source],
    "tensor.dim": lambda t, op: scalar.index(
        t.stored[op.source].sizes[structured.constant_of(op.index)]
    ),
    "tensor.empty": _Translator._new,
    "flow.tensor.empty": _Translator._new,
    "tensor.extract": _Translator._extract,
    "tensor.from_elements": lambda t, op: t._holding(list(map(t._get, op.elements)), op.result),
    "util.global.load": _Translator._load,
    "util.global.store": _Translator._store,
    CreateArrayOp.op_name: lambda t, op: t.arrays.new(),
    AssignArrayOp.op_name: _Translator._copy_array,
    ArrayLengthOp.op_name: lambda t, op: t._holding(
        [scalar.index(t.stored[op.x].sizes[0])], op.out
    ),
    ArrayHasOp.op_name: lambda t, op: t._holding(
        [t.arrays.has(t.stored[op.array], t._index(op.i))], op.out
    ),
    ArrayReadOp.op_name: lambda t, op: t.arrays.read(
        t.stored[op.array], t._index(op.i), op.out.type, _place(op)
    ),
    ArraySetOp.op_name: _Translator._set,
    ArrayTruncateOp.op_name: _Translator._truncate,
    stacks.StackCreateOp.op_name: lambda t, op: [Stack(t.frame, op)] * 3,
    stacks.TuplePushOp.op_name: lambda t, op: t.stacks[op.inlet].push(
        list(map(t._get, op.inputs)), _types(op.inputs)
    ),
    stacks.TuplePopOp.op_name: lambda t, op: t.stacks[op.outlet].pop(
        _types(op.outputs), _place(op)
    ),
    stacks.HasElementsOp.op_name: lambda t, op: t._holding(
        [t.stacks[op.input].has_tuples()], op.out
    ),
    NextKeyOp.op_name: _Translator._next_key,
    ShowOp.op_name: _Translator._show,
}
