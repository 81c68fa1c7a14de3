"""Replaces tensors by buffers, and their ops by commands. No tensor may cross a region's edge."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.errors import Unsupported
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
from pyir.lowering.bufferize import buffers, dispatches
from pyir.lowering.bufferize.scratch import assign_scratch
from pyir.lowering.codegen.gpu.threads import GRID_WIDTH
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import Size, create
from pyir.lowering.linalg.indices import from_index, to_index

# IREE's threads are slow to share out work, so their workgroups are few and large.
_CPU_MERGES, _MOST_CPU_WORKGROUPS = 4, 64
_KEEPERS = ("hal.tensor.export", "util.global.store")


def _commands() -> ir.Value:
    return call("commands", [hal_type("command_buffer")]).result


def _byte_count(sizes: Sequence[Size], type: ir.Type) -> ir.Value:
    return dispatches.byte_count(
        [n if isinstance(n, int) else Scalar(n) for n in sizes], type
    ).value


def _in_memory(element: ir.Type) -> ir.Type:
    return integer_type(max(element.width, 8))


def _copy(source: ir.Value, start: Scalar, target: ir.Value, length: ir.Value) -> None:
    operands = [_commands(), source, start.value, target, scalar.index(0).value, length]
    create("hal.command_buffer.copy_buffer", [], operands, flags=no_flags())


@dataclass(frozen=True)
class _Stored:
    buffer: ir.Value
    sizes: Sequence[Size]


def record_commands(
    module: ir.Module,
    functions: Sequence[ir.Operation],
    kernels: Mapping[str, ir.Attribute],
    device: Device,
) -> None:
    for operation in structure.operations(module.body):
        if operation.name == "util.global" and _holds_tensor(operation):
            operation.attributes["type"] = ir.TypeAttr.get(hal_type("buffer"))
    constants = _Constants(module)
    for function in functions:
        (body,) = structure.blocks(function)
        _take_views(function, body)
        _Recorder(kernels, constants, assign_scratch(body, _KEEPERS), device).convert(body)


def _holds_tensor(variable: ir.Operation) -> bool:
    return isinstance(variable.attributes["type"].value, ir.RankedTensorType)


def _take_views(function: ir.Operation, body: ir.Block) -> None:
    """Make the function take and return buffer views."""
    last = structure.terminator(body)
    with ir.InsertionPoint(last):
        for i, value in enumerate(last.operands):
            last.operands[i] = buffers.to_view(value)
        call("finish", [])
    with ir.InsertionPoint(body.operations[0]):
        call("begin", [])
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
                "hal.buffer_view.assert", [], [argument, *layout_of(type), *sizes], message=message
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
                structured.declare_global(name, hal_type("buffer"), is_mutable=False)
                with structured.initializer():
                    structured.store_global(name, self._upload(value))
        return structured.load_global(self.names[value], hal_type("buffer"))

    @staticmethod
    def _upload(value: ir.Attribute) -> ir.Value:
        if value.type.element_type.width == 1:
            value = structured.bools_as_bytes(value)
        length = math.prod(value.type.shape) * dispatches.item_size(value.type)
        return upload(constant_data(value), 0, length)


class _Recorder:
    def __init__(
        self,
        kernels: Mapping[str, ir.Attribute],
        constants: _Constants,
        scratch: Mapping[ir.Value, int],
        device: Device,
    ) -> None:
        self.device = device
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
        name, arguments = "allocate", [_byte_count(sizes, result.type)]
        if result in self.scratch:
            name, arguments = "scratch", [scalar.index(self.scratch[result]).value, *arguments]
        return _Stored(call(name, [hal_type("buffer")], *arguments).result, sizes)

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
        kernel, count = self.kernels[dispatches.kernel_name(operation)], Scalar(view.workload[0])
        if self.device.is_gpu:
            grid = [scalar.minimum(count, GRID_WIDTH), (count + (GRID_WIDTH - 1)) // GRID_WIDTH]
        else:
            grid = [
                scalar.minimum((count + (_CPU_MERGES - 1)) // _CPU_MERGES, _MOST_CPU_WORKGROUPS)
            ]
        self._unless_zero(count, lambda: dispatch(_commands(), kernel, grid, words, bound))
        return result

    def _unless_zero(self, count: Scalar, record: Callable[[], None]) -> None:
        """A GPU's driver refuses an empty command."""
        if self.device.is_gpu:
            structured.when(count > 0, record)
        else:
            record()

    def _clone(self, operation: ir.Operation) -> _Stored:
        source, copy = self.stored[operation.operands[0]], self._new(operation)
        length, start = _byte_count(copy.sizes, operation.result.type), scalar.index(0)
        self._unless_zero(Scalar(length), lambda: _copy(source.buffer, start, copy.buffer, length))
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
        if any(user.name == "hal.buffer_view.trace" for user in structure.users(operation.result)):
            call("finish", [])
        return view_of(stored.buffer, type, stored.sizes, _byte_count(stored.sizes, type))

    def _import(self, operation: ir.Operation) -> _Stored:
        buffer = create("hal.buffer_view.buffer", [hal_type("buffer")], [operation.operands[0]])
        return _Stored(buffer.result, dispatches.result_sizes(operation))

    def _extract(self, operation: ir.Operation) -> ir.Value:
        tensor, *indices = operation.operands
        stored, offset = self.stored[tensor], scalar.index(0)
        for index, size in zip(indices, stored.sizes, strict=True):
            offset = offset * Scalar(structured.index_value(size)) + Scalar(index)
        buffer, size = stored.buffer, dispatches.item_size(tensor.type)
        offset *= size
        if self.device.is_gpu:
            buffer = structured.load_global("pyir.mailbox", hal_type("buffer"))
            _copy(stored.buffer, offset, buffer, scalar.index(size).value)
            offset = scalar.index(0)
        call("finish", [])
        # IREE takes a load to have no effects, and would merge it with one from before an update.
        buffer = create("util.optimization_barrier", [buffer.type], [buffer]).result
        element = tensor.type.element_type
        loaded = create("hal.buffer.load", [_in_memory(element)], [buffer, offset.value]).result
        return from_index(to_index(Scalar(loaded)), element).value

    def _from_elements(self, operation: ir.Operation) -> _Stored:
        stored, type = self._new(operation), operation.result.type
        for i, element in enumerate(operation.operands):
            size = dispatches.item_size(type)
            narrow = from_index(to_index(Scalar(element)), _in_memory(element.type)).value
            for j, pattern in enumerate(to_words(element) if size > 4 else [narrow]):
                span = (scalar.index(n).value for n in (i * size + 4 * j, min(size, 4)))
                operands = [_commands(), stored.buffer, *span, pattern]
                create("hal.command_buffer.fill_buffer", [], operands, flags=no_flags())
        return stored

    def _load_global(self, operation: ir.Operation) -> _Stored:
        buffer = structured.load_global(operation.attributes["global"].value, hal_type("buffer"))
        return _Stored(buffer, operation.result.type.shape)

    def _store_global(self, operation: ir.Operation) -> None:
        call("finish", [])  # A check that fails later must not leave the value uncomputed.
        structured.store_global(
            operation.attributes["global"].value, self.stored[operation.operands[0]].buffer
        )
