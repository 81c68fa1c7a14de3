"""Replaces tensors by buffers, and their ops by commands. No tensor may cross a region's edge."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from iree.compiler import ir

from dialects_td import structure
from dialects_td.errors import Unsupported
from lowering import scalar, structured
from lowering.hal.executables import to_words
from lowering.hal.scratch import assign_scratch
from lowering.indices import from_index, to_index
from lowering.scalar import Scalar
from lowering.storage import buffers, dispatches
from lowering.structured import Size, create

_TOO_MANY_BYTES = 2**60


def _type(name: str) -> ir.Type:
    return ir.Type.parse(f"!hal.{name}")


def _call(name: str, results: Sequence[ir.Type], *arguments: ir.Value) -> ir.Operation:
    """Call a function of library.mlir."""
    return create("util.call", results, arguments, callee=ir.FlatSymbolRefAttr.get(f"pyir.{name}"))


def _device() -> ir.Value:
    return structured.load_global("pyir.device", _type("device"))


def _commands() -> ir.Value:
    return _call("commands", [_type("command_buffer")]).result


def _byte_count(sizes: Sequence[Size], type: ir.Type) -> ir.Value:
    factors = (Scalar(structured.index_value(size)) for size in sizes)
    return reduce(Scalar.__mul__, factors, scalar.index(dispatches.item_size(type))).value


def _bytes_to_allocate(sizes: Sequence[Size], type: ir.Type) -> ir.Value:
    """Like `_byte_count`, but a product that would wrap around stays too large to allocate."""
    fixed = math.prod(n for n in sizes if isinstance(n, int)) * dispatches.item_size(type)
    total = scalar.index(1)
    for size in [*(n for n in sizes if not isinstance(n, int)), min(fixed, _TOO_MANY_BYTES)]:
        factor = scalar.apply("arith.minui", Scalar(structured.index_value(size)), _TOO_MANY_BYTES)
        room = scalar.apply("arith.divui", _TOO_MANY_BYTES, scalar.maximum(factor, 1))
        total = scalar.minimum(total, room + 1) * factor
    return total.value


def _in_memory(element: ir.Type) -> ir.Type:
    return ir.IntegerType.get_signless(max(element.width, 8))


def _layout(type: ir.Type) -> list[ir.Value]:
    """The element type and the encoding, as a buffer view has them."""
    word = ir.IntegerType.get_signless(32)
    element = create("hal.element_type", [word], type=ir.TypeAttr.get(type.element_type))
    return [element.result, scalar.constant(1, word).value]  # 1 is dense and row-major.


@dataclass(frozen=True)
class _Stored:
    buffer: ir.Value
    sizes: Sequence[Size]


def record_commands(
    module: ir.Module, functions: Sequence[ir.Operation], kernels: Mapping[str, ir.Attribute]
) -> None:
    for operation in structure.operations(module.body):
        if operation.name == "util.global" and _holds_tensor(operation):
            operation.attributes["type"] = ir.TypeAttr.get(_type("buffer"))
    constants = _Constants(module)
    for function in functions:
        (body,) = structure.blocks(function)
        _take_views(function, body)
        _Recorder(kernels, constants, assign_scratch(body)).convert(body)


def _holds_tensor(variable: ir.Operation) -> bool:
    return isinstance(variable.attributes["type"].value, ir.RankedTensorType)


def _take_views(function: ir.Operation, body: ir.Block) -> None:
    """Make the function take and return buffer views."""
    last = structure.terminator(body)
    with ir.InsertionPoint(last):
        for i, value in enumerate(last.operands):
            last.operands[i] = buffers.to_view(value)
        _call("finish", [])
    with ir.InsertionPoint(body.operations[0]):
        _call("reset", [])
        for i, argument in enumerate(filter(buffers.is_tensor, body.arguments)):
            type, uses = (
                argument.type,
                [(x.owner.operation, x.operand_number) for x in argument.uses],
            )
            argument.set_type(buffers.view_type())
            tensor = buffers.from_view(argument, type)
            for user, position in uses:
                user.operands[position] = tensor
            sizes = map(structured.index_value, dispatches.result_sizes(tensor.owner.operation))
            message = ir.StringAttr.get(f"argument {i}")
            create(
                "hal.buffer_view.assert", [], [argument, *_layout(type), *sizes], message=message
            )
    views = ([value.type for value in values] for values in (body.arguments, last.operands))
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(*views))
    function.attributes["iree.abi.stub"] = ir.UnitAttr.get()


class _Constants:
    """Each constant gets a global buffer when the module is loaded."""

    def __init__(self, module: ir.Module) -> None:
        self.first = module.body.operations[0]
        self.names: dict[ir.Attribute, str] = {}

    def buffer(self, value: ir.Attribute) -> ir.Value:
        if value not in self.names:
            self.names[value] = name = f"constant_{len(self.names)}"
            with ir.InsertionPoint(self.first):
                structured.declare_global(name, _type("buffer"), is_mutable=False)
                with structured.initializer():
                    structured.store_global(name, self._upload(value))
        return structured.load_global(self.names[value], _type("buffer"))

    @staticmethod
    def _upload(value: ir.Attribute) -> ir.Value:
        if value.type.element_type.width == 1:
            value = structured.bools_as_bytes(value)
        data = create("util.buffer.constant", [ir.Type.parse("!util.buffer")], value=value)
        length = _byte_count(value.type.shape, value.type)
        any_queue, no_flags = (
            scalar.constant(n, ir.IntegerType.get_signless(w)).value for n, w in ((-1, 64), (0, 32))
        )
        operands = [_device(), any_queue, data.result, scalar.index(0).value, length, no_flags]
        readable = ir.IntegerAttr.get(no_flags.type, 1)
        file = create("hal.ex.file.from_memory", [_type("file")], operands, access=readable)
        return _call("read", [_type("buffer")], file.result, length).result


class _Recorder:
    def __init__(
        self,
        kernels: Mapping[str, ir.Attribute],
        constants: _Constants,
        scratch: Mapping[ir.Value, int],
    ) -> None:
        self.kernels = kernels
        self.constants = constants
        self.scratch = scratch
        self.stored: dict[ir.Value, _Stored] = {}
        self.rules: dict[str, Callable[[ir.Operation], _Stored | ir.Value | None]] = {
            "arith.constant": self._constant,
            "flow.dispatch": self._dispatch,
            "flow.tensor.clone": self._clone,
            "flow.tensor.empty": self._new,
            "flow.tensor.reshape": self._reshape,
            "hal.tensor.export": self._export,
            "hal.tensor.import": self._import,
            "tensor.cast": self._cast,
            "tensor.dim": self._dim,
            "tensor.empty": self._new,
            "tensor.extract": self._extract,
            "tensor.from_elements": self._from_elements,
            "util.global.load": self._load_global,
            "util.global.store": self._store_global,
        }

    def convert(self, body: ir.Block) -> None:
        operations = [
            operation
            for operation in structured.host_operations(body)
            if any(map(buffers.is_tensor, [*operation.operands, *operation.results]))
        ]
        for operation in operations:
            if operation.name not in self.rules:
                raise Unsupported(f"{operation.name} has no kernel; schedule the program first")
            with ir.InsertionPoint(operation), operation.location:
                result = self.rules[operation.name](operation)
            if isinstance(result, _Stored):
                self.stored[operation.result] = result
            elif result is not None:
                operation.result.replace_all_uses_with(result)
        for operation in reversed(operations):
            structure.erase(operation)

    def _new(self, operation: ir.Operation) -> _Stored:
        result, sizes = operation.result, dispatches.result_sizes(operation)
        name, arguments = "allocate", [_bytes_to_allocate(sizes, result.type)]
        if result in self.scratch:
            name, arguments = "scratch", [scalar.index(self.scratch[result]).value, *arguments]
        return _Stored(_call(name, [_type("buffer")], *arguments).result, sizes)

    def _constant(self, operation: ir.Operation) -> _Stored:
        if 0 in operation.result.type.shape:
            return self._new(operation)
        return _Stored(
            self.constants.buffer(operation.attributes["value"]), operation.result.type.shape
        )

    def _dispatch(self, operation: ir.Operation) -> _Stored:
        view, target = operation.opview, dispatches.shared_operand(operation)
        result = self._new(operation) if target is None else self.stored[target]
        bound = [self.stored[x].buffer for x in view.arguments if buffers.is_tensor(x)]
        bound += [result.buffer] * (target is None)
        words = [word for x in view.arguments if not buffers.is_tensor(x) for word in to_words(x)]
        symbol = self.kernels[operation.attributes["entry_points"][0].value[0]]
        executable = create(
            "hal.executable.lookup",
            [_type("executable")],
            [_device()],
            executable=ir.FlatSymbolRefAttr.get(symbol.value[0]),
        ).result
        number = ir.IntegerType.get_signless(64)
        function = create(
            "hal.executable.lookup.function", [number], [executable], entry_point=symbol
        )
        zero, one, whole = (scalar.index(n).value for n in (0, 1, -1))
        create(
            "hal.command_buffer.dispatch",
            [],
            *([x] for x in (_commands(), executable, function.result, *view.workload, one, one)),
            words,
            bound,
            [zero] * len(bound),
            [whole] * len(bound),
            flags=ir.IntegerAttr.get(number, 0),
        )
        return result

    def _clone(self, operation: ir.Operation) -> _Stored:
        source, copy = self.stored[operation.operands[0]], self._new(operation)
        zero, length = scalar.index(0).value, _byte_count(copy.sizes, operation.result.type)
        operands = [_commands(), source.buffer, zero, copy.buffer, zero, length]
        flags = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 0)
        create("hal.command_buffer.copy_buffer", [], operands, flags=flags)
        return copy

    def _reshape(self, operation: ir.Operation) -> _Stored:
        return _Stored(
            self.stored[operation.operands[0]].buffer, dispatches.result_sizes(operation)
        )

    def _cast(self, operation: ir.Operation) -> _Stored:
        return self.stored[operation.operands[0]]

    def _dim(self, operation: ir.Operation) -> ir.Value:
        tensor, axis = operation.operands
        return structured.index_value(self.stored[tensor].sizes[structured.constant_of(axis)])

    def _export(self, operation: ir.Operation) -> ir.Value:
        type, stored = operation.operands[0].type, self.stored[operation.operands[0]]
        span = [stored.buffer, scalar.index(0).value, _byte_count(stored.sizes, type)]
        operands = [*span, *_layout(type), *map(structured.index_value, stored.sizes)]
        return create("hal.buffer_view.create", [buffers.view_type()], operands).result

    def _import(self, operation: ir.Operation) -> _Stored:
        buffer = create("hal.buffer_view.buffer", [_type("buffer")], [operation.operands[0]])
        return _Stored(buffer.result, dispatches.result_sizes(operation))

    def _extract(self, operation: ir.Operation) -> ir.Value:
        tensor, *indices = operation.operands
        stored, offset = self.stored[tensor], scalar.index(0)
        for index, size in zip(indices, stored.sizes, strict=True):
            offset = offset * Scalar(structured.index_value(size)) + Scalar(index)
        offset *= dispatches.item_size(tensor.type)
        _call("finish", [])
        # IREE takes a load to have no effects, and would merge it with one from before an update.
        buffer = create("util.optimization_barrier", [stored.buffer.type], [stored.buffer]).result
        element = tensor.type.element_type
        loaded = create("hal.buffer.load", [_in_memory(element)], [buffer, offset.value]).result
        return from_index(to_index(Scalar(loaded)), element).value

    def _from_elements(self, operation: ir.Operation) -> _Stored:
        stored, type = self._new(operation), operation.result.type
        for i, element in enumerate(operation.operands):
            value = from_index(to_index(Scalar(element)), _in_memory(element.type)).value
            offset = scalar.index(i * dispatches.item_size(type)).value
            create("hal.buffer.store", [], [value, stored.buffer, offset])
        return stored

    def _load_global(self, operation: ir.Operation) -> _Stored:
        buffer = structured.load_global(operation.attributes["global"].value, _type("buffer"))
        return _Stored(buffer, operation.result.type.shape)

    def _store_global(self, operation: ir.Operation) -> None:
        _call("finish", [])  # A check that fails later must not leave the value uncomputed.
        structured.store_global(
            operation.attributes["global"].value, self.stored[operation.operands[0]].buffer
        )
