"""The device for which a module is made, and the HAL's ops that everything here needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create


@dataclass(frozen=True)
class Device:
    """`description` is the text of IREE's `#hal.device.target`."""

    description: str
    is_gpu: bool

    @property
    def is_arm(self) -> bool:
        return "aarch64" in self.description

    @property
    def attribute(self) -> ir.Attribute:
        return ir.Attribute.parse(self.description)

    @property
    def executable_target(self) -> ir.Attribute:
        text = self.description
        return ir.Attribute.parse(text[text.index("#hal.executable.target") : text.rindex("]")])


def hal_type(name: str) -> ir.Type:
    return ir.Type.parse(f"!hal.{name}")


def integer_type(width: int) -> ir.Type:
    return ir.IntegerType.get_signless(width)


def no_flags() -> ir.Attribute:
    return ir.IntegerAttr.get(integer_type(64), 0)


def link_library(module: ir.Module, package: str, device: Device) -> None:
    """Add the functions of a package's library.mlir."""
    library = ir.Module.parse(files(package).joinpath("library.mlir").read_text())
    symbols = ir.SymbolTable(library.operation)
    symbols["pyir.device"].attributes["initial_value"] = device.attribute
    if "pyir.is_gpu" in symbols:
        symbols["pyir.is_gpu"].attributes["initial_value"] = ir.BoolAttr.get(device.is_gpu)
    with ir.InsertionPoint.at_block_begin(module.body):
        for operation in structure.operations(library.body):
            operation.clone()


def call(name: str, results: Sequence[ir.Type], *arguments: ir.Value) -> ir.Operation:
    """Call a function of library.mlir."""
    return create("util.call", results, arguments, callee=ir.FlatSymbolRefAttr.get(f"pyir.{name}"))


def the_device() -> ir.Value:
    return structured.load_global("pyir.device", hal_type("device"))


def dispatch(
    commands: ir.Value,
    kernel: ir.Attribute,
    grid: Sequence[Scalar],
    words: Sequence[ir.Value],
    buffers: Sequence[ir.Value],
) -> None:
    library = ir.FlatSymbolRefAttr.get(kernel.value[0])
    found = create(
        "hal.executable.lookup", [hal_type("executable")], [the_device()], executable=library
    )
    function = create(
        "hal.executable.lookup.function", [integer_type(64)], [found.result], entry_point=kernel
    )
    zero, one, whole = (scalar.index(n).value for n in (0, 1, -1))
    counts = [*(count.value for count in grid), one, one][:3]
    singles = ([x] for x in (commands, found.result, function.result, *counts))
    spans = [zero] * len(buffers), [whole] * len(buffers)
    create("hal.command_buffer.dispatch", [], *singles, words, buffers, *spans, flags=no_flags())


def upload(data: ir.Value, offset: int, length: int) -> ir.Value:
    """A new buffer that holds a part of the module's constant `data`."""
    any_queue, flags = (scalar.constant(n, integer_type(w)).value for n, w in ((-1, 64), (0, 32)))
    start, count = (scalar.index(n).value for n in (offset, length))
    if length == 0:
        return call("allocate", [hal_type("buffer")], count).result
    readable = ir.IntegerAttr.get(flags.type, 1)
    operands = [the_device(), any_queue, data, start, count, flags]
    file = create("hal.ex.file.from_memory", [hal_type("file")], operands, access=readable)
    return call("read", [hal_type("buffer")], file.result, count).result


def constant_data(value: ir.Attribute) -> ir.Value:
    alignment = ir.IntegerAttr.get(ir.IndexType.get(), 64)
    type = ir.Type.parse("!util.buffer")
    return create("util.buffer.constant", [type], value=value, alignment=alignment).result


def layout_of(type: ir.Type) -> list[ir.Value]:
    """The element type and the encoding, as a buffer view has them."""
    word = integer_type(32)
    element = create("hal.element_type", [word], type=ir.TypeAttr.get(type.element_type))
    return [element.result, scalar.constant(1, word).value]  # 1 is dense and row-major.


def view_of(
    buffer: ir.Value, type: ir.Type, sizes: Sequence[structured.Size], length: ir.Value
) -> ir.Value:
    operands = [
        buffer,
        scalar.index(0).value,
        scalar.maximum(scalar.Scalar(length), 1).value,  # Vulkan binds no empty buffer.
        *layout_of(type),
        *map(structured.index_value, sizes),
    ]
    return create("hal.buffer_view.create", [hal_type("buffer_view")], operands).result


def public_function(name: str, inputs: Sequence[ir.Type], results: Sequence[ir.Type]) -> ir.Block:
    """Add a function that takes and gives IREE's own types as they are, and return its body."""
    type = ir.TypeAttr.get(ir.FunctionType.get(list(inputs), list(results)))
    attributes = {"sym_name": ir.StringAttr.get(name), "iree.abi.stub": ir.UnitAttr.get()}
    function = create("func.func", [], regions=1, function_type=type, **attributes)
    return function.regions[0].blocks.append(*inputs)
