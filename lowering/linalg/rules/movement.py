"""Reshapes, transposes, slices, padding and concatenation."""

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Shape, possibly, provably, provably_same
from pyir.dialects_td.core.tensors import inverse
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives import movement
from pyir.dialects_td.primitives.creation import convert
from pyir.lowering.core import elements, scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create
from pyir.lowering.linalg.builder import LinalgBuilder, lowering


def _groups(fine: Shape, coarse: Shape) -> list[list[int]] | None:
    """The axes of `fine` that merge into each axis of `coarse`, with one dynamic axis at most."""
    groups: list[list[int]] = []
    start = 0
    for extent in coarse:
        ends = range(start + 1, len(fine) + 1)
        end = next(
            (end for end in ends if provably(extents.product(fine[start:end]) == extent)), None
        )
        if end is None:
            return None
        groups.append(list(range(start, start := end)))
    if any(possibly(extent != 1) for extent in fine[start:]) or extents.provably_in(0, fine):
        return None
    if groups:
        groups[-1] += range(start, len(fine))
    is_simple = all(sum(not isinstance(fine[i], int) for i in group) < 2 for group in groups)
    return groups if is_simple else None


def reshaped(value: ir.Value, old: Shape, new: Shape, b: LinalgBuilder) -> ir.Value:
    if provably_same(old, new):
        return value
    sizes = b.sizes(new)
    type = structured.tensor_of(sizes, value.type.element_type)
    is_expansion = len(new) > len(old)
    groups = _groups(new, old) if is_expansion else _groups(old, new)
    if groups is None and not new:
        return reshaped(reshaped(value, old, (1,), b), (1,), (), b)
    if groups is None and not old:
        return reshaped(reshaped(value, (), (1,), b), (1,), new, b)
    if groups is None:
        listed = [Scalar(structured.index_value(size)) for size in sizes]
        return create(
            "tensor.reshape", [type], [value, structured.from_elements(listed, [len(new)])]
        ).result
    axes = ir.Attribute.parse(str(groups))
    if not is_expansion:
        return create("tensor.collapse_shape", [type], [value], reassociation=axes).result
    operands, shape = [value, *structured.dynamic(sizes)], structured.static_attribute(sizes)
    return create(
        "tensor.expand_shape", [type], operands, reassociation=axes, static_output_shape=shape
    ).result


@lowering(movement.ReshapeOp)
def lower_reshape(op: movement.ReshapeOp, b: LinalgBuilder) -> ir.Value:
    return reshaped(op.x.ir, op.x.shape, op.out.shape, b)


@lowering(movement.BroadcastOp)
def lower_broadcast(op: movement.BroadcastOp, b: LinalgBuilder) -> ir.Value:
    if (element := b.element(op.x)) is not None:
        return structured.filled(b.sizes(op.shape), element)
    return b.elementwise(op.out, [op.x], lambda x: x)


@lowering(movement.TransposeOp)
def lower_transpose(op: movement.TransposeOp, b: LinalgBuilder) -> ir.Value:
    moved = [axis for axis in op.order if possibly(op.x.shape[axis] != 1)]
    if moved == sorted(moved):
        return reshaped(op.x.ir, op.x.shape, op.out.shape, b)
    return structured.generic([(op.x.ir, inverse(op.order))], b.empty(op.out), lambda x: x)


@lowering(movement.FlipOp)
def lower_flip(op: movement.FlipOp, b: LinalgBuilder) -> ir.Value:
    last = {axis: b.index(op.x.shape[axis] - 1) for axis in op.axes}

    def body() -> Scalar:
        here = map(structured.loop_index, range(op.x.rank))
        return structured.extract(
            op.x.ir, [last[a] - i if a in last else i for a, i in enumerate(here)]
        )

    return b.elementwise(op.out, [], body)


@lowering(movement.SliceOp)
def lower_slice(op: movement.SliceOp, b: LinalgBuilder) -> ir.Value:
    if provably(op.out.size == 0):
        return b.empty(op.out)
    return structured.extract_slice(op.x.ir, *map(b.sizes, (op.starts, op.sizes, op.steps)))


@lowering(movement.UpdateSliceOp)
def lower_update_slice(op: movement.UpdateSliceOp, b: LinalgBuilder) -> ir.Value:
    if provably(op.update.size == 0):
        return op.x.ir
    window = [b.sizes(entries) for entries in (op.starts, op.update.shape, op.steps)]
    part = op.update.ir
    if op.accumulate:
        terms = [(x, range(op.x.rank)) for x in (structured.extract_slice(op.x.ir, *window), part)]
        part = structured.generic(terms, b.empty(op.update), lambda x, y: x + y)
    return structured.insert_slice(part, op.x.ir, *window)


@lowering(movement.PadOp)
def lower_pad(op: movement.PadOp, b: LinalgBuilder) -> ir.Value:
    low, high = b.sizes(op.low), b.sizes(op.high)
    if isinstance(op.value, Tensor):
        source, dtype = op.value, op.x.dtype
        blank = b.elementwise(
            op.out, [], lambda: elements.convert(structured.extract(source.ir), source.dtype, dtype)
        )
        return structured.insert_slice(op.x.ir, blank, low, b.sizes(op.x.shape), [1] * op.x.rank)
    value = scalar.constant(convert(op.value, op.x.dtype).item(), op.x.ir.type.element_type)
    sides = zip(low, op.x.shape, high, strict=True)
    shape = [
        sum(side) if all(isinstance(n, int) for n in side) else structured.DYNAMIC for side in sides
    ]
    pad = create(
        "tensor.pad",
        [ir.RankedTensorType.get(shape, value.type)],
        [op.x.ir],
        structured.dynamic(low),
        structured.dynamic(high),
        regions=1,
        static_low=structured.static_attribute(low),
        static_high=structured.static_attribute(high),
    )
    with ir.InsertionPoint(pad.regions[0].blocks.append(*[ir.IndexType.get()] * op.x.rank)):
        create("tensor.yield", [], [value.value])
    return pad.result


@lowering(movement.ConcatOp)
def lower_concat(op: movement.ConcatOp, b: LinalgBuilder) -> ir.Value:
    joined, rank = b.empty(op.out), op.out.rank
    for part, offset in zip(op.x, op.offsets, strict=False):
        if possibly(part.size != 0):
            starts = b.sizes(offset if axis == op.along else 0 for axis in range(rank))
            joined = structured.insert_slice(
                part.ir, joined, starts, b.sizes(part.shape), [1] * rank
            )
    return joined
