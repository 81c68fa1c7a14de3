"""Equivalent forms for what stock IREE fails to compile, or compiles wrongly."""

import math
from collections.abc import Sequence

from iree.compiler import ir, rewrite
from iree.compiler.passmanager import PassManager

from dialects_td import function, structure
from dialects_td.rewriting import apply_patterns
from lowering.export.interface import declare_global, load_global
from lowering.indices import to_index
from lowering.scalar import Scalar
from lowering.structured import (
    DYNAMIC,
    cast,
    create,
    empty,
    extract,
    extract_slice,
    from_elements,
    generic,
    host_operations,
    index_value,
    sizes_of,
    tensor_of,
)

_ZERO = "zero"


def adapt_tensor_ops(module: ir.Module) -> None:
    patterns = {
        "tensor.extract": _read_through_slices,
        "tensor.from_elements": _gather_bools,
        "tensor.reshape": _collapse,
    }
    apply_patterns(module.operation, patterns)


def _collapse(op: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE makes a kernel of a shape that has one entry, and then rejects its index type."""
    flat, type = op.operands[0], op.result.type
    if type.rank != 1 or flat.type.rank == 0:
        return False
    if flat.type.rank > 1:
        size = DYNAMIC if _is_dynamic(flat.type) else math.prod(flat.type.shape)
        axes = ir.Attribute.parse(str([list(range(flat.type.rank))]))
        collapsed = ir.RankedTensorType.get([size], type.element_type)
        flat = create("tensor.collapse_shape", [collapsed], [flat], reassociation=axes).result
    rewriter.replace_op(op, [cast(flat, type)])
    return True


def _gather_bools(op: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE stores bools as bytes, but forgets to widen the operands of this op."""
    shape, bit = op.result.type.shape, ir.IntegerType.get_signless(1)
    if op.result.type.element_type != bit:
        return False
    words = from_elements(list(map(Scalar, _widen(list(op.operands)))), shape)
    bools = generic([(words, range(len(shape)))], empty(shape, bit), lambda x: x.differs(0))
    rewriter.replace_op(op, [bools])
    return True


def _read_through_slices(read: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE cannot gather from a strided view, so an element is read from the tensor beneath."""
    source, *position = read.operands
    position = list(map(Scalar, position))
    while (view := structure.producer(source)) and view.name == "tensor.extract_slice":
        if view.operands[0].type.rank != len(position):
            break
        starts, steps = (_entries(view.opview, name) for name in ("offsets", "strides"))
        triples = zip(position, steps, starts, strict=True)
        source, position = view.operands[0], [i * step + start for i, step, start in triples]
    if source == read.operands[0]:
        return False
    rewriter.replace_op(read, [extract(source, position).value])
    return True


def _entries(view: ir.OpView, name: str) -> list[Scalar | int]:
    given = map(Scalar, getattr(view, name))
    return [next(given) if n == DYNAMIC else n for n in view.attributes[f"static_{name}"]]


def adapt_control_flow(module: ir.Module) -> None:
    """Afterwards the function may have several blocks."""
    _straighten_loops(module)
    _hide_first_sizes(module)
    body = function.body_of(module)
    # IREE loses track of which buffer an update in a region overwrites, but follows branches well.
    if any(op.name == "tensor.insert_slice" and op.block != body for op in host_operations(body)):
        PassManager.parse("builtin.module(convert-scf-to-cf)").run(module.operation)


def _hide_first_sizes(module: ir.Module) -> None:
    """Add a zero that no compiler can see to the constants from which a loop's sizes start.

    IREE's range analysis never widens the range of an aligned size that was constant on the first
    trip, and so allocates that much on every trip.
    """
    body = function.body_of(module)
    ops = host_operations(body)
    loops = [op for op in ops if op.name == "scf.while"]
    if not loops or not any(_is_dynamic(x.type) for op in ops for x in op.results):
        return
    type = tensor_of([], ir.IntegerType.get_signless(64))
    with ir.InsertionPoint(function.main_of(module)):
        declare_global(_ZERO, ir.Attribute.parse(f"dense<0> : {type}"), type, "public")
    with ir.InsertionPoint.at_block_begin(body):
        zero = extract(load_global(_ZERO, type))
        no_size = to_index(zero)
    for loop in loops:
        with ir.InsertionPoint(loop), loop.location:
            for i, init in enumerate(loop.operands):
                if init.type == zero.type:
                    loop.operands[i] = (Scalar(init) + zero).value
    for op in ops:
        if op.name == "tensor.cast" and _is_dynamic(op.result.type):
            with ir.InsertionPoint(op), op.location:
                source, wanted = op.operands[0], op.result.type.shape
                pairs = zip(sizes_of(source), wanted, strict=True)
                sizes = [
                    n if n >= 0 else (no_size + Scalar(index_value(m))).value for m, n in pairs
                ]
                whole = extract_slice(source, [0] * len(sizes), sizes, [1] * len(sizes))
            op.result.replace_all_uses_with(whole)
            op.erase()


def _is_dynamic(type: ir.Type) -> bool:
    return isinstance(type, ir.RankedTensorType) and not type.has_static_shape


def _straighten_loops(module: ir.Module) -> None:
    """Put the carries that are not results last, and carry every integer in 64 bits.

    IREE's stream dialect pairs a loop's operands with its results by position, and in its VM a
    32-bit block argument can overwrite half of a 64-bit one.
    """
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
