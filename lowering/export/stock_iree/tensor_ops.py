"""Forms of the `tensor` ops that IREE rejects."""

import math

from iree.compiler import ir, rewrite

from dialects_td import structure
from dialects_td.rewriting import apply_patterns
from lowering.scalar import Scalar
from lowering.structured import (
    DYNAMIC,
    cast,
    create,
    empty,
    extract,
    from_elements,
    generic,
)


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
        size = math.prod(flat.type.shape) if flat.type.has_static_shape else DYNAMIC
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
    word = ir.IntegerType.get_signless(64)
    words = from_elements([Scalar(x).convert("extui", word) for x in op.operands], shape)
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
