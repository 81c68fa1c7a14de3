"""Loops in the form that stock IREE compiles rightly.

Its stream dialect pairs a loop's operands with its results by position, and in its VM a 32-bit
block argument can overwrite half of a 64-bit one. So the carries that are not results come last,
and every integer is carried in 64 bits.
"""

from collections.abc import Sequence

from iree.compiler import ir

from dialects_td import function, structure
from lowering.scalar import Scalar
from lowering.structured import create, host_operations


def straighten_loops(module: ir.Module) -> None:
    loops = [op for op in host_operations(function.body_of(module)) if op.name == "scf.while"]
    for loop in reversed(loops):
        with loop.location:
            _straighten(loop)


def _straighten(loop: ir.Operation) -> None:
    header, body = structure.blocks(loop)
    carries, passed = list(header.arguments), structure.yielded(header)[1:]
    order = sorted(
        range(len(carries)),
        key=lambda i: passed.index(carries[i]) if carries[i] in passed else len(passed),
    )
    with ir.InsertionPoint(loop):
        inits = _widen([loop.operands[i] for i in order])
        new = create("scf.while", [_wide(x.type) for x in passed], inits, regions=2)
        _narrow(list(loop.results), list(new.results))
    condition, last = structure.terminator(header), structure.terminator(body)
    with ir.InsertionPoint(condition):
        structure.recreate(condition, [condition.operands[0], *_widen(passed)])
    with ir.InsertionPoint(last):
        structure.recreate(last, _widen([last.operands[i] for i in order]))
    _replace_arguments(header, [carries[i] for i in order])
    _replace_arguments(body, list(body.arguments))
    for block, region in zip((header, body), new.regions, strict=True):
        block.append_to(region)
    structure.erase(loop)


def _replace_arguments(block: ir.Block, old: Sequence[ir.Value]) -> None:
    new = [block.add_argument(_wide(x.type), ir.Location.current) for x in old]
    with ir.InsertionPoint.at_block_begin(block):
        _narrow(old, new)
    for _ in old:
        block.erase_argument(0)


def _wide(type: ir.Type) -> ir.Type:
    return ir.IntegerType.get_signless(64) if isinstance(type, ir.IntegerType) else type


def _widen(values: Sequence[ir.Value]) -> list[ir.Value]:
    def widen(x: Scalar) -> Scalar:
        if x.type == _wide(x.type):
            return x
        return x.convert("extui" if x.type.width == 1 else "extsi", _wide(x.type))

    return [widen(Scalar(value)).value for value in values]


def _narrow(old: Sequence[ir.Value], wide: Sequence[ir.Value]) -> None:
    """Make the users of `old` read `wide`."""
    for value, x in zip(old, map(Scalar, wide), strict=True):
        if x.type != value.type:
            x = x.differs(0) if value.type.width == 1 else x.convert("trunci", value.type)
        value.replace_all_uses_with(x.value)
