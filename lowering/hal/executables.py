"""Gives kernels the HAL's calling convention: numbered bindings, and scalars as 32-bit words."""

import itertools
from collections.abc import Iterator, Sequence

from iree.compiler import ir

from dialects_td import structure
from lowering.indices import from_index, to_index
from lowering.scalar import Scalar
from lowering.structured import create, region

_VARIANT = "code"
_AS_IT_IS = "#iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline>"
# IREE compiles libraries side by side, but each costs about as much as three kernels.
_KERNELS_WORTH_A_LIBRARY = 16
_MOST_LIBRARIES = 8


def _integer(width: int) -> ir.Type:
    return ir.IntegerType.get_signless(width)


def _index_attribute(number: int) -> ir.Attribute:
    return ir.IntegerAttr.get(ir.IndexType.get(), number)


def _word_count(type: ir.Type) -> int:
    return 2 if isinstance(type, ir.IndexType) or type.width > 32 else 1


def to_words(value: ir.Value) -> list[ir.Value]:
    """An integer as a dispatch passes it, low word first."""
    wide = from_index(to_index(Scalar(value)), _integer(64))
    halves = [wide, wide >> 32][: _word_count(value.type)]
    return [half.convert("trunci", _integer(32)).value for half in halves]


def _from_words(words: Iterator[Scalar], type: ir.Type) -> ir.Value:
    wide = next(words).convert("extui", _integer(64))
    if _word_count(type) == 2:
        wide = wide | next(words).convert("extui", _integer(64)) << 32
    return from_index(to_index(wide), type).value


def convert_executables(module: ir.Module, device: ir.Attribute) -> dict[str, ir.Attribute]:
    """Replace each `stream.executable`, and return the new symbol of its kernel, by name."""
    text = str(device)
    target = ir.Attribute.parse(text[text.index("#hal.executable.target") : text.rindex("]")])
    sources = [op for op in structure.operations(module.body) if op.name == "stream.executable"]
    count = min(-(-len(sources) // _KERNELS_WORTH_A_LIBRARY), _MOST_LIBRARIES)
    symbols = {}
    for number in range(count):
        inner = (structure.walk(*structure.blocks(source)) for source in sources[number::count])
        kernels = [next(op for op in found if op.name == "func.func") for found in inner]
        with ir.InsertionPoint(sources[0]):
            _add_library(library := f"kernels_{number}", kernels, target)
        for name in (kernel.attributes["sym_name"].value for kernel in kernels):
            symbols[name] = ir.SymbolRefAttr.get([library, _VARIANT, name])
    for source in sources:
        source.erase()
    return symbols


def _add_library(name: str, kernels: Sequence[ir.Operation], target: ir.Attribute) -> None:
    names = {"sym_name": ir.StringAttr.get(name), "sym_visibility": ir.StringAttr.get("private")}
    with region(create("hal.executable", [], regions=1, **names)):
        variant_name = ir.StringAttr.get(_VARIANT)
        variant = create(
            "hal.executable.variant", [], regions=1, sym_name=variant_name, target=target
        )
        create("hal.executable_end", [])
    with region(variant):
        for ordinal, kernel in enumerate(kernels):
            _export(kernel, ordinal)
        body = create("builtin.module", [], regions=1).regions[0].blocks.append()
        create("hal.executable.variant_end", [])
    for kernel in kernels:
        body.append(kernel)


def _export(kernel: ir.Operation, ordinal: int) -> None:
    """The kernel is already tiled and vectorised, so IREE is to choose no pipeline for it."""
    kernel.attributes["translation_info"] = ir.Attribute.parse(_AS_IT_IS)
    create(
        "hal.executable.export",
        [],
        regions=2,
        sym_name=kernel.attributes["sym_name"],
        ordinal=_index_attribute(ordinal),
        layout=_convert_kernel(kernel),
    )


def _convert_kernel(function: ir.Operation) -> ir.Attribute:
    """Replace the function's arguments, and return the layout that they need."""
    (body,) = structure.blocks(function)
    bindings = [x for x in body.arguments if not isinstance(x.type, ir.IntegerType | ir.IndexType)]
    numbers = [x for x in body.arguments if x not in bindings]
    entries = ", ".join(["#hal.pipeline.binding<storage_buffer>"] * len(bindings))
    count = sum(_word_count(x.type) for x in numbers)
    layout = ir.Attribute.parse(
        f"#hal.pipeline.layout<constants = {count}, bindings = [{entries}]>"
    )

    def word(ordinal: int) -> Scalar:
        name, place = "hal.interface.constant.load", _index_attribute(ordinal)
        return Scalar(create(name, [_integer(32)], layout=layout, ordinal=place).result)

    words = map(word, itertools.count())
    with ir.InsertionPoint(body.operations[0]):
        for argument in numbers:
            argument.replace_all_uses_with(_from_words(words, argument.type))
    for operation in structure.operations(body):
        with ir.InsertionPoint(operation):
            if operation.name == "stream.binding.subspan":
                binding, offset, length = operation.operands
                new = create(
                    "hal.interface.binding.subspan",
                    [operation.result.type],
                    [offset],
                    [length],
                    layout=layout,
                    binding=_index_attribute(bindings.index(binding)),
                    alignment=_index_attribute(64),
                )
            elif operation.name.startswith("stream.dispatch.workgroup."):
                name = operation.name.replace("stream.dispatch", "hal.interface")
                new = create(name, [operation.result.type], dimension=_index_attribute(0))
            else:
                continue
        operation.result.replace_all_uses_with(new.result)
        operation.erase()
    for _ in [*bindings, *numbers]:
        body.erase_argument(0)
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get([], []))
    return layout
