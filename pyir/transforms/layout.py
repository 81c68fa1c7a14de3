"""Keeps images channels-last between convolutions, by sinking transposes until they cancel."""

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, defining_op
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import possibly, provably
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import inverse, reshape, transpose, with_rank
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Elementwise
from pyir.dialects_td.primitives.movement import ConcatOp, PadOp, ReshapeOp, SliceOp, TransposeOp
from pyir.dialects_td.primitives.reductions import ReduceOp
from pyir.lowering.weights.analysis import WeightAnalysis
from pyir.transforms.cleanup import cleanup

Order = tuple[int, ...]


def sink_transposes(module: ir.Module) -> None:
    """Move transposes below the ops that work in any layout."""
    weights_only = WeightAnalysis.of_program(module).origins

    def order_of(operands: Sequence[Tensor], rank: int) -> Order | None:
        """A permutation that all large operands have undergone, but for axes of extent 1."""
        varying = [x for x in operands if x.ir not in weights_only]
        large = [x for x in varying if _long_axes(x) > 1] or varying
        sources = [defining_op(x, TransposeOp) if x.rank == rank else None for x in large]
        orders = [source.order if source else None for source in sources]
        # A vector lies in every order, and says nothing of the one in which the result is wanted.
        if len(set(orders)) > 1 and all(_long_axes(x) <= 1 for x in large):
            return None
        return next((o for o in orders if o and all(_lies_in(x, o) for x in large)), None)

    def elementwise(op: Elementwise) -> Tensor | None:
        if (order := order_of(op.tensors, op.results[0].rank)) is None:  # type: ignore[attr-defined]
            return None
        _check_now(op)
        operands = {f.name: _undo(getattr(op, f.name), order) for f in op.operand_fields}
        return transpose(op.rebuild(**operands), order)

    def concat(op: ConcatOp) -> Tensor | None:
        if (order := order_of(op.x, op.out.rank)) is None:
            return None
        _check_now(op)
        return transpose(op.rebuild(x=[_undo(x, order) for x in op.x], axis=order[op.along]), order)

    def reduce(op: ReduceOp) -> Tensor | None:
        if (order := order_of([op.x], op.x.rank)) is None:
            return None
        axes = sorted(order[axis] for axis in op.axes)
        return transpose(op.rebuild(x=_undo(op.x, order), axes=axes), order)

    def per_axis(*names: str) -> Any:
        def rule(op: Any) -> Tensor | None:
            if (order := order_of([op.x], op.x.rank)) is None:
                return None
            changes = {name: [getattr(op, name)[i] for i in inverse(order)] for name in names}
            return transpose(op.rebuild(x=_undo(op.x, order), **changes), order)

        return rule

    rules = {
        Elementwise: elementwise,
        ReshapeOp: _reshape,
        ConcatOp: concat,
        ReduceOp: reduce,
        PadOp: per_axis("low", "high"),
        SliceOp: per_axis("starts", "sizes", "steps"),
        TransposeOp: TransposeOp.simplify,
    }
    apply_rules(module, analyse(module, IRBuilder(simplifies=True)), rules)
    cleanup(module)


def _check_now(op: Op) -> None:
    """Emit the op's run-time checks, whose messages give shapes in the user's order of axes."""
    op.infer()


def _reshape(op: ReshapeOp) -> Tensor | None:
    """A reshape passes if it only splits axes, and merges those that are neighbours in memory."""
    # The first extent is often inferred at run time. If the rest agree, then so must it.
    new = (
        op.out.shape if provably(op.x.size == op.out.size) else (*op.x.shape[:1], *op.out.shape[1:])
    )
    inner = defining_op(op.x, TransposeOp)
    if inner is None or possibly(op.x.size != extents.product(new)) or not op.out.rank:
        return None
    in_memory = [axis for axis, extent in enumerate(inner.x.shape) if possibly(extent != 1)]
    old = [in_memory.index(axis) for axis in inner.order if axis in in_memory]
    sizes = tuple(n for n in op.x.shape if possibly(n != 1))
    # Each axis of the result gets the place in memory of the axes from which it is made.
    places = [-1] * next((i for i, n in enumerate(new) if possibly(n != 1)), len(new))
    while old:
        a, b = extents.matching_prefixes(sizes, new[len(places) :], least=1)
        if old[:a] != list(range(old[0], old[0] + a)):
            return None
        places += [old[0]] * b
        old, sizes = old[a:], sizes[a:]
    places += places[-1:] * (len(new) - len(places))
    _check_now(op)
    order = sorted(range(len(new)), key=places.__getitem__)
    return transpose(reshape(inner.x, [op.out.shape[axis] for axis in order]), inverse(order))


def _lies_in(x: Tensor, order: Order) -> bool:
    """Whether undoing `order` leaves the elements of `x` where they are in memory."""
    source, missing = defining_op(x, TransposeOp), len(order) - x.rank
    long = [axis for axis in range(x.rank) if possibly(x.shape[axis] != 1)]
    in_memory = sorted(long, key=source.order.__getitem__) if source else long
    return in_memory == sorted(long, key=lambda axis: order[missing + axis])


def _long_axes(x: Tensor) -> int:
    return sum(possibly(extent != 1) for extent in x.shape)


def _undo(x: Tensor, order: Order) -> Tensor:
    source = defining_op(x, TransposeOp)
    if source and source.order == order:
        return source.x
    if not source and not _long_axes(x):
        return x
    is_transposed, x = source and x.rank == len(order), with_rank(x, len(order))
    if is_transposed or _long_axes(x) > 1:
        return transpose(x, inverse(order))
    return reshape(x, [x.shape[axis] for axis in inverse(order)])
