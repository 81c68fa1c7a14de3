"""Ops that send rows along edges, and pool the rows that arrive at one node."""

from typing import Literal, TypeAlias

from pyir.dialects_td.algorithms.lists import integer_list
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    check,
    checked_index,
    common_dtype,
    full,
    largest,
    positions,
    require_length,
    reshape,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.reductions import identity_of

Pooling: TypeAlias = Literal["SUM", "MEAN", "MAX", "MIN"]
Message: TypeAlias = Literal["ADD", "MUL"]


def _row_count(x: Tensor) -> Extent:
    if x.rank == 0 or x.dtype == dtypes.BOOL:
        raise IRError(f"needs rows of numbers, not {x.type}")
    return x.shape[0]


def _reversed_order(x: Tensor) -> Tensor:
    return -x if x.is_float else ~x  # The lowest integer has no negative.


def _pooled(rows: Tensor, targets: Tensor, count: Extent, kind: Pooling) -> tuple[Tensor, Tensor]:
    """The pool of the rows that go to each of `count` targets, or zeros, and how many those are."""
    ones, shape = full(targets.shape, 1, dtypes.INT32), (count, *rows.shape[1:])
    counts = prim.scatter(full([count], 0, dtypes.INT32), ones, [targets], accumulate=True)
    arrivals = along(counts, 0, rows.rank)
    if kind in ("SUM", "MEAN"):
        out = prim.scatter(full(shape, 0, rows.dtype), rows, [targets], accumulate=True)
        if kind == "MEAN":
            out = pd.divide(out, arrivals.maximum(1).astype(rows.dtype))
        return out, counts
    blank = full(shape, identity_of("max", rows.dtype), rows.dtype)
    if kind == "MAX":
        out = prim.scatter_max(blank, rows, [targets])
    else:
        out = _reversed_order(prim.scatter_max(blank, _reversed_order(rows), [targets]))
    return where(arrivals > 0, out, 0), counts


class SegmentPoolOp(PdOp, name="segment_pool"):
    """Row i pools the rows of x whose id is i, or is zero. The ids must not fall."""

    x: Tensor
    segment_ids: Tensor
    pooltype: Pooling = "SUM"
    out: Result[Tensor]
    summed_ids: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, ids = self.x, integer_list(self.segment_ids, "segment_ids")
        size = same(ids.size, _row_count(x), "each row of x needs one segment id")
        ids, count = reshape(ids, [size]), largest(ids) + 1
        earlier = prim.gather(ids, [positions(size) - 1])
        check((ids >= 0) & (ids >= earlier), "the segment ids must be sorted, and not negative")
        out, counts = _pooled(widen(x), ids, count, self.pooltype)
        return out.astype(x.dtype), along(counts, 0, 2).astype(x.dtype)


def _edges(
    op: "SendURecvOp | SendUeRecvOp | SendUvOp", nodes: Extent, targets: Extent
) -> tuple[Tensor, Tensor]:
    """The source and the target of each edge."""
    source, target = (
        integer_list(op.src_index, "src_index"),
        integer_list(op.dst_index, "dst_index"),
    )
    shape = [same(source.size, target.size, "src_index and dst_index must have one length")]
    return (
        checked_index(reshape(source, shape), nodes, wraps=False),
        checked_index(reshape(target, shape), targets, wraps=False),
    )


def _messages(x: Tensor, y: Tensor, kind: Message) -> Tensor:
    """Each row of x is broadcast against that row of y."""
    common_dtype(x, y)
    count, rank = (
        same(x.shape[0], _row_count(y), "y needs a row for each edge"),
        max(x.rank, y.rank),
    )
    x, y = (reshape(widen(z), (count, *(1,) * (rank - z.rank), *z.shape[1:])) for z in (x, y))
    return x + y if kind == "ADD" else x * y


def _receive(op: "SendURecvOp | SendUeRecvOp") -> tuple[Tensor, Tensor]:
    require_length(op.out_size, "out_size", 1)
    nodes, (size,) = _row_count(op.x), op.out_size
    count = extents.maximum(extents.select(size > 0, size, nodes), 0)
    source, target = _edges(op, nodes, count)
    sent = prim.gather(op.x, [source])
    messages = _messages(sent, op.y, op.message_op) if isinstance(op, SendUeRecvOp) else widen(sent)
    out, counts = _pooled(messages, target, count, op.reduce_op)
    return out.astype(op.x.dtype), counts


class SendURecvOp(PdOp, name="send_u_recv"):
    """Each node pools the rows of x that edges bring it. A positive `out_size` counts the nodes."""

    x: Tensor
    src_index: Tensor
    dst_index: Tensor
    out_size: Ints = (0,)
    reduce_op: Pooling = "SUM"
    out: Result[Tensor]
    dst_count: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        return _receive(self)


class SendUeRecvOp(PdOp, name="send_ue_recv"):
    """`send_u_recv`, where each edge adds its row of y to what it brings, or multiplies by it."""

    x: Tensor
    y: Tensor
    src_index: Tensor
    dst_index: Tensor
    out_size: Ints = (0,)
    message_op: Message = "ADD"
    reduce_op: Pooling = "SUM"
    out: Result[Tensor]
    dst_count: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        return _receive(self)


class SendUvOp(PdOp, name="send_uv"):
    """For each edge, the sum or the product of x at its source and y at its target."""

    x: Tensor
    y: Tensor
    src_index: Tensor
    dst_index: Tensor
    message_op: Message = "ADD"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        source, target = _edges(self, _row_count(self.x), _row_count(self.y))
        ends = prim.gather(self.x, [source]), prim.gather(self.y, [target])
        return _messages(*ends, self.message_op).astype(self.x.dtype)
