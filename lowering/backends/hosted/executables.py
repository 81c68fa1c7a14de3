"""Gives kernels the HAL's calling convention: numbered bindings, and scalars as 32-bit words."""

import itertools
from collections.abc import Iterator, Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import Device, hal_type, integer_type
from pyir.lowering.backends.hosted.processor import use_ieee_arithmetic
from pyir.lowering.codegen.gpu.threads import THREADS
from pyir.lowering.codegen.schedule import kernels_of
from pyir.lowering.core import scalar
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create, region

_VARIANT = "code"
# The kernels are already tiled, so IREE is to choose no pipeline for them.
_AS_IT_IS = (
    "#iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline"
    f" workgroup_size = [{THREADS}, 1, 1]>"
)
# IREE compiles libraries side by side, but each costs about as much as three kernels.
_KERNELS_WORTH_A_LIBRARY = 16
_MOST_LIBRARIES = 8


def _index_attribute(number: int) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IndexType.get(), number)


def _word_count(type: ir.Type) -> int:
    return 2 if isinstance(type, ir.IndexType) or type.width > 32 else 1


def to_words(value: ir.Value) -> list[ir.Value]:
    """An integer as a dispatch passes it, low word first."""
    wide = from_index(to_index(Scalar(value)), integer_type(64))
    halves = [wide, wide >> 32][: _word_count(value.type)]
    return [half.convert("trunci", integer_type(32)).value for half in halves]


def _from_words(words: Iterator[Scalar], type: ir.Type) -> ir.Value:
    wide = next(words).convert("extui", integer_type(64))
    if _word_count(type) == 2:
        wide = wide | next(words).convert("extui", integer_type(64)) << 32
    return from_index(to_index(wide), type).value


def convert_executables(module: ir.Module, device: Device) -> dict[str, ir.Attribute]:
    """Replace each `stream.executable`, and return the new symbol of its kernel, by name."""
    kernels = list(kernels_of(module).values())
    symbols: dict[str, ir.Attribute] = {}
    count = min(-(-len(kernels) // _KERNELS_WORTH_A_LIBRARY), _MOST_LIBRARIES)
    count = len(kernels) if device.is_gpu else count  # A SPIR-V module has one set of constants.
    with ir.InsertionPoint.at_block_begin(module.body):
        for number in range(count):
            exported = [(kernel, _convert_kernel(kernel)) for kernel in kernels[number::count]]
            symbols |= add_library(f"kernels_{number}", exported, device)
    for source in structure.operations(module.body):
        if source.name == "stream.executable":
            source.erase()
    return symbols


def add_library(
    name: str,
    exported: Sequence[tuple[ir.Operation, ir.Attribute]],
    device: Device,
    others: Sequence[ir.Operation] = (),
) -> dict[str, ir.Attribute]:
    """Move functions, each with its layout, and what they use into a new executable."""
    names = {"sym_name": ir.StringAttr.get(name), "sym_visibility": ir.StringAttr.get("private")}
    with region(create("hal.executable", [], regions=1, **names)):
        names = {"sym_name": ir.StringAttr.get(_VARIANT), "target": device.executable_target}
        variant = create("hal.executable.variant", [], regions=1, **names)
        create("hal.executable_end", [])
    with region(variant):
        for ordinal, (kernel, layout) in enumerate(exported):
            _export(kernel, ordinal, layout, device)
            if not device.is_gpu:
                use_ieee_arithmetic(kernel, device)
        body = create("builtin.module", [], regions=1).regions[0].blocks.append()
        create("hal.executable.variant_end", [])
    kernels = {kernel.attributes["sym_name"].value: kernel for kernel, _ in exported}
    for operation in [*others, *kernels.values()]:
        if device.is_gpu:
            operation.attributes["translation_info"] = ir.Attribute.parse(_AS_IT_IS)
        body.append(operation)
    return {kernel: ir.SymbolRefAttr.get([name, _VARIANT, kernel]) for kernel in kernels}


def _export(kernel: ir.Operation, ordinal: int, layout: ir.Attribute, device: Device) -> None:
    names = {"sym_name": kernel.attributes["sym_name"], "ordinal": _index_attribute(ordinal)}
    export = create("hal.executable.export", [], regions=2, layout=layout, **names)
    if device.is_gpu:  # Without this region, IREE would compile for a single workgroup.
        with region(export, hal_type("device"), *[ir.IndexType.get()] * 3) as counts:
            create("hal.return", [], list(counts.block.arguments)[1:])


def layout_for(words: int, bindings: int) -> ir.Attribute:
    entries = ", ".join(["#hal.pipeline.binding<storage_buffer>"] * bindings)
    return ir.Attribute.parse(f"#hal.pipeline.layout<constants = {words}, bindings = [{entries}]>")


def binding(layout: ir.Attribute, number: int, type: ir.Type, length: ir.Value) -> ir.Value:
    return create(
        "hal.interface.binding.subspan",
        [type],
        [scalar.index(0).value],
        [length],
        layout=layout,
        binding=_index_attribute(number),
        alignment=_index_attribute(16),
    ).result


def _convert_kernel(function: ir.Operation) -> ir.Attribute:
    """Replace the function's arguments, and return the layout that they need."""
    (body,) = structure.blocks(function)
    bindings = [x for x in body.arguments if not isinstance(x.type, ir.IntegerType | ir.IndexType)]
    numbers = [x for x in body.arguments if x not in bindings]
    layout = layout_for(sum(_word_count(x.type) for x in numbers), len(bindings))

    def word(ordinal: int) -> Scalar:
        name, place = "hal.interface.constant.load", _index_attribute(ordinal)
        return Scalar(create(name, [integer_type(32)], layout=layout, ordinal=place).result)

    words = map(word, itertools.count())
    with ir.InsertionPoint(body.operations[0]):
        for argument in numbers:
            argument.replace_all_uses_with(_from_words(words, argument.type))
    for operation in list(structure.walk(body)):
        if not operation.name.startswith("stream."):
            continue
        with ir.InsertionPoint(operation):
            if operation.name == "stream.binding.subspan":
                source, _, length = operation.operands
                new = binding(layout, bindings.index(source), operation.result.type, length)
            else:
                name = operation.name.replace("stream.dispatch", "hal.interface")
                axis = operation.attributes["dimension"]
                new = create(name, [operation.result.type], dimension=axis).result
        operation.result.replace_all_uses_with(new)
        operation.erase()
    for _ in [*bindings, *numbers]:
        body.erase_argument(0)
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get([], []))
    return layout
