"""Forms of the `tensor` ops that IREE rejects."""

import math

from iree.compiler import ir, rewrite

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.rewriting import apply_patterns
from pyir.lowering.core.scalar import Scalar, constant, index
from pyir.lowering.core.structured import (
    DYNAMIC,
    RESHAPES,
    cast,
    create,
    empty,
    extract,
    filled,
    from_elements,
    generic,
    host_operations,
    loop_index,
)


def adapt_tensor_ops(module: ir.Module) -> None:
    patterns = {
        "tensor.extract": _read_through_slices,
        "tensor.from_elements": _gather_elements,
        "tensor.reshape": _collapse,
    }
    apply_patterns(module.operation, patterns)
    patterns = dict.fromkeys(["tensor.extract", "tensor.extract_slice"], _read_uniform)
    names = {op.name for op in host_operations(function.body_of(module))}
    patterns |= {name: _skip_empty for name in names if name.startswith("linalg.")}
    apply_patterns(module.operation, patterns)


def _skip_empty(op: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE crashes on a product that has no terms."""
    if not any(0 in x.type.shape for x in op.operands if isinstance(x.type, ir.RankedTensorType)):
        return False
    rewriter.replace_op(op, list(op.operands)[-1:])
    return True


def _read_uniform(read: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE fails on slices of a reshaped fill, and on reads of an empty tensor that never run."""
    source = read.operands[0]
    while (view := structure.producer(source)) and view.name in RESHAPES:
        source = view.operands[0]
    if 0 in source.type.shape:
        item = constant(0, source.type.element_type)
    elif view and view.name == "linalg.fill":
        item = Scalar(view.operands[0])
    else:
        return False
    if read.name == "tensor.extract":
        rewriter.replace_op(read, [item.value])
    else:
        sizes = [n if isinstance(n, int) else n.value for n in _entries(read.opview, "sizes")]
        rewriter.replace_op(read, [filled(sizes, item)])
    return True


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


def _gather_elements(op: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE stores elements one by one, but too many bytes of each unless the tensor is a vector.

    It also forgets to widen bools to bytes. So the elements go into a vector, and are gathered
    from there. The vector is reversed, or the gather would be folded into a reshape, and that away.
    """
    shape, element = op.result.type.shape, op.result.type.element_type
    is_bool = element == ir.IntegerType.get_signless(1)
    if isinstance(element, ir.IndexType) or (len(op.operands) == 1 and not is_bool):
        return False
    items = list(map(Scalar, op.operands))[::-1]
    if is_bool:
        items = [x.convert("extui", ir.IntegerType.get_signless(64)) for x in items]
    vector = from_elements(items, [len(items)])

    def read() -> Scalar:
        place = index(0)
        for axis, n in enumerate(shape):
            place = place * n + loop_index(axis)
        item = extract(vector, [len(items) - 1 - place])
        return item.differs(0) if is_bool else item

    rewriter.replace_op(op, [generic([], empty(shape, element), read)])
    return True


def _read_through_slices(read: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """IREE cannot gather from a strided view, so an element is read from the tensor beneath."""
    source, *given = read.operands
    position, found = list(map(Scalar, given)), None
    while view := structure.producer(source):
        if view.name == "tensor.extract_slice" and view.operands[0].type.rank == len(position):
            starts, steps = (_entries(view.opview, name) for name in ("offsets", "strides"))
            triples = zip(position, steps, starts, strict=True)
            position = [i * step + start for i, step, start in triples]
            found = view.operands[0], position
        elif view.name in RESHAPES and (axes := kept_axes(view.operands[0], source)) is not None:
            old = range(view.operands[0].type.rank)
            position = [position[axes[axis]] if axis in axes else index(0) for axis in old]
        else:
            break
        source = view.operands[0]
    if found:
        rewriter.replace_op(read, [extract(*found).value])
    return found is not None


def _entries(view: ir.OpView, name: str) -> list[Scalar | int]:
    given = map(Scalar, getattr(view, name))
    return [next(given) if n == DYNAMIC else n for n in view.attributes[f"static_{name}"]]


def long_axes(x: ir.Value) -> list[int]:
    return [axis for axis, n in enumerate(x.type.shape) if n != 1]


def kept_axes(source: ir.Value, result: ir.Value) -> dict[int, int] | None:
    """Where each axis goes, if the reshape only adds or drops axes of extent 1."""
    old, new = ([x.type.shape[axis] for axis in long_axes(x)] for x in (source, result))
    is_general = result.owner.name == "tensor.reshape" and old.count(DYNAMIC) > 1
    if old != new or is_general:
        return None
    return dict(zip(long_axes(source), long_axes(result), strict=True))
