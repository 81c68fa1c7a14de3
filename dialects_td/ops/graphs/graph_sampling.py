"""Sampling the neighbours of nodes, and numbering the nodes of such a sample.

The neighbours of node i are `row[colptr[i] : colptr[i + 1]]`.
"""

from collections.abc import Sequence

from pyir.dialects_td.algorithms.compaction import compress, true_positions
from pyir.dialects_td.algorithms.lists import (
    first_occurrences,
    group_numbers,
    group_starts,
    integer_list,
)
from pyir.dialects_td.algorithms.nms import take
from pyir.dialects_td.algorithms.ordering import sorting_order
from pyir.dialects_td.algorithms.random import Draws
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, require_in_call
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    check,
    checked_index,
    flat,
    full,
    narrow,
    positions,
    reshape,
    unsqueeze,
    where,
    widen_floats,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import for_loop

_LONGEST_TIME = 1024  # Above the logarithm of any float.


def _shuffled(edges: Tensor, starts: Tensor, counts: Tensor, size: int) -> Tensor:
    """The first `size` steps of Fisher and Yates's shuffle, in each group that is longer."""
    crowded = true_positions(counts > size)
    starts, counts = take(starts, crowded), take(counts, crowded)

    def swap(i: Extent, edges: Tensor) -> list[Tensor]:
        here = starts + i
        there = here + (Draws().bits(here.shape) & (2**63 - 1)) % (counts - i)
        moved = take(edges, pd.concat([there, here]))
        return [prim.scatter(edges, moved, [pd.concat([here, there])])]

    return for_loop(extents.select(crowded.size > 0, size, 0), swap, [edges])[0]


def _weighted_order(weights: Tensor, groups: Tensor, moves: Tensor) -> Tensor:
    """Efraimidis and Spirakis's draws without replacement: by exponential times of arrival."""
    check(weights >= 0, "a weight must not be negative or NaN")
    times = pd.log(Draws().exponential(weights.shape, weights.dtype)) - pd.log(weights)
    times = where(moves, times.maximum(-_LONGEST_TIME).minimum(_LONGEST_TIME), 0)
    keys = groups.astype(dtypes.FLOAT64) * (4 * _LONGEST_TIME) + times.astype(dtypes.FLOAT64)
    return sorting_order(keys, 0)


def _sample(
    op: "Sampler", nodes: Tensor, size: int, weights: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The positions in `row` of up to `size` edges of each node, and how many each has.

    A node that has no more keeps its edges in their order, as all do if `size` is negative.
    """
    colptr, total = integer_list(op.colptr, "colptr"), integer_list(op.row, "row").size
    nodes = checked_index(nodes, extents.maximum(colptr.size - 1, 0), wraps=False)
    first, end = take(colptr, nodes), take(colptr, nodes + 1)
    is_valid = (first >= 0) & (first <= end) & (end <= total)
    check(is_valid, "colptr must rise, and stay within the length of row, ", total)
    counts = end - first
    starts, groups = group_starts(counts), group_numbers(counts)
    ranks = positions(groups.size) - take(starts, groups)
    edges = take(first, groups) + ranks
    if size < 0:
        return edges, counts
    if weights is None:
        edges = _shuffled(edges, starts, counts, size)
    else:
        is_crowded = take(counts, groups) > size
        edges = take(edges, _weighted_order(take(weights, edges), groups, is_crowded))
    return compress(edges, ranks < size), counts.minimum(size)


def _edge_ids(op: "Sampler", edges: Tensor) -> Tensor:
    if not op.return_eids:
        return full([0], 0, op.row.dtype)
    if op.eids is None:
        raise IRError("return_eids needs eids")
    return take(integer_list(op.eids, "eids", op.row.size), edges).astype(op.eids.dtype)


def _neighbours(op: "Sampler", edges: Tensor, counts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return take(flat(op.row), edges), counts.astype(dtypes.INT32), _edge_ids(op, edges)


class GraphSampleNeighborsOp(
    PdOp, name="graph_sample_neighbors", traits=[ForwardOnly], has_effects=True
):
    """Up to `sample_size` neighbours of each node in x, or all; their counts; their edges' ids.

    `perm_buffer` is scratch for Paddle's GPU kernel, and does not change the distribution.
    """

    row: Tensor
    colptr: Tensor
    x: Tensor
    eids: Tensor | None
    perm_buffer: Tensor | None
    sample_size: int = -1
    return_eids: bool = False
    flag_perm_buffer: bool = False
    out: Result[Tensor]
    out_count: Result[Tensor]
    out_eids: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        return _neighbours(self, *_sample(self, integer_list(self.x, "x"), self.sample_size))


class WeightedSampleNeighborsOp(
    PdOp, name="weighted_sample_neighbors", traits=[ForwardOnly], has_effects=True
):
    """`graph_sample_neighbors`, where each draw takes one of the remaining edges by its weight."""

    row: Tensor
    colptr: Tensor
    edge_weight: Tensor
    input_nodes: Tensor
    eids: Tensor | None
    sample_size: int = -1
    return_eids: bool = False
    out_neighbors: Result[Tensor]
    out_count: Result[Tensor]
    out_eids: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        weights = flat(widen_floats(self.edge_weight))  # Paddle's own example has a spare one.
        require(weights.size >= self.row.size, "each edge needs a weight")
        nodes = integer_list(self.input_nodes, "input_nodes")
        return _neighbours(self, *_sample(self, nodes, self.sample_size, weights))


def _numbered(nodes: Tensor, others: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`nodes` followed by each new one of `others`, and where the entries of both are in that.

    A node that is listed twice has its last place.
    """
    both = pd.concat([nodes, others])
    firsts, place = first_occurrences(both), positions(both.size)
    listed = true_positions((place < nodes.size) | firsts.equals(place))
    blank = full(both.shape, 0, dtypes.INT64)
    numbers = take(prim.scatter(blank, positions(listed.size), [take(firsts, listed)]), firsts)
    parts = narrow(numbers, 0, 0, nodes.size), narrow(numbers, 0, nodes.size, others.size)
    return take(both, listed), *parts


class ReindexGraphOp(PdOp, name="reindex_graph", traits=[ForwardOnly]):
    """The edges from `neighbors` to x, with nodes numbered as they first occur, and those nodes.

    `count` has an entry for each node of x, for each type of edge in turn. The hash tables are
    scratch for Paddle's GPU kernel.
    """

    x: Tensor
    neighbors: Tensor
    count: Tensor
    hashtable_value: Tensor | None
    hashtable_index: Tensor | None
    reindex_src: Result[Tensor]
    reindex_dst: Result[Tensor]
    out_nodes: Result[Tensor]

    def decompose(self) -> Sequence[Tensor]:
        x, counts = integer_list(self.x, "x"), integer_list(self.count, "count")
        period = extents.maximum(x.size, 1)
        fits = extents.equal(counts.size // period * x.size, counts.size)
        require(fits, "count must have an entry for each node of x, for each type of edge")
        check(counts >= 0, "a count must not be negative")
        neighbours = integer_list(self.neighbors, "neighbors")
        total = pd.sum(counts).extent
        require_in_call(total == neighbours.size, "the counts must add up to the neighbours")
        nodes, targets, sources = _numbered(x, neighbours)
        targets = take(targets, reshape(group_numbers(counts), neighbours.shape) % period)
        return tuple(z.astype(self.x.dtype) for z in (sources, targets, nodes))


class GraphKhopSamplerOp(PdOp, name="graph_khop_sampler", traits=[ForwardOnly], has_effects=True):
    """Samples neighbours once for each of `sample_sizes`, and numbers them as `reindex_graph` does.

    Each hop starts from the nodes that the last one found and did not start from.
    """

    row: Tensor
    colptr: Tensor
    x: Tensor
    eids: Tensor | None
    sample_sizes: tuple[int, ...]
    return_eids: bool = False
    out_src: Result[Tensor]
    out_dst: Result[Tensor]
    sample_index: Result[Tensor]
    reindex_x: Result[Tensor]
    out_eids: Result[Tensor]

    def decompose(self) -> Sequence[Tensor]:
        require(int(len(self.sample_sizes) > 0), "sample_sizes must not be empty")
        row = integer_list(self.row, "row")
        front, runs, _ = pd.unique_consecutive(integer_list(self.x, "x"), return_inverse=True)
        hops: list[tuple[Tensor, Tensor, Tensor]] = []
        for size in self.sample_sizes:
            if hops:
                reached, _, _ = _numbered(front, take(row, hops[-1][1]))
                new = narrow(reached, 0, front.size, extents.maximum(reached.size - front.size, 0))
                front = take(new, sorting_order(new, 0))
            hops.append((front, *_sample(self, front, size)))
        fronts, edges, counts = (pd.concat(parts) for parts in zip(*hops, strict=True))
        nodes, numbers, sources = _numbered(fronts, take(row, edges))
        targets = take(numbers, reshape(group_numbers(counts), edges.shape))
        found = unsqueeze(sources, 1), unsqueeze(targets, 1), nodes, take(numbers, runs)
        return *(x.astype(self.row.dtype) for x in found), _edge_ids(self, edges)


Sampler = GraphSampleNeighborsOp | WeightedSampleNeighborsOp | GraphKhopSamplerOp
