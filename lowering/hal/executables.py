"""Gives kernels the HAL's calling convention: numbered bindings, and scalars as 32-bit words."""

import itertools
from collections.abc import Iterator

from iree.compiler import ir

from dialects_td import structure
from lowering import scalar
from lowering.indices import from_index, to_index
from lowering.scalar import Scalar
from lowering.structured import create, region

_VARIANT = "code"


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
    symbols = {}
    for operation in structure.operations(module.body):
        if operation.name == "stream.executable":
            name = operation.attributes["sym_name"].value
            with ir.InsertionPoint(operation):
                _convert(operation, target)
            operation.erase()
            symbols[name] = ir.SymbolRefAttr.get([name, _VARIANT, name])
    return symbols


def _convert(executable: ir.Operation, target: ir.Attribute) -> None:
    name = executable.attributes["sym_name"]
    inner = next(
        op for op in structure.walk(executable.regions[0].blocks[0]) if op.name == "builtin.module"
    )
    layout = _convert_kernel(inner.regions[0].blocks[0].operations[0].operation)
    private = ir.StringAttr.get("private")
    with region(create("hal.executable", [], regions=1, sym_name=name, sym_visibility=private)):
        variant_name = ir.StringAttr.get(_VARIANT)
        variant = create(
            "hal.executable.variant", [], regions=1, sym_name=variant_name, target=target
        )
        create("hal.executable_end", [])
    with region(variant):
        ordinal = _index_attribute(0)
        export = create(
            "hal.executable.export", [], regions=2, sym_name=name, ordinal=ordinal, layout=layout
        )
        # Without a region that counts workgroups, IREE compiles the kernel for just one.
        with region(export, ir.Type.parse("!hal.device"), ir.IndexType.get()) as counts:
            create("hal.return", [], [counts.block.arguments[1], *[scalar.index(1).value] * 2])
        inner.move_before(create("hal.executable.variant_end", []))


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
