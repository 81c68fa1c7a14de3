"""Joins kernels that work row by row, as those of softmax, layer norm and attention do.

A *row* is a place in the leading axes, which all stages share. A thread takes a block of
rows through every stage, so what lies between the stages is never whole, and stays in its cache.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably, provably_same
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.fusion import MOST_TENSORS, Group
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.kernel import Kernel, Rows
from pyir.lowering.codegen.machine import MOST_THREADS
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import linearise

_ROWS_FOR_PRODUCTS = 30  # Every usual height of a register tile divides it.
_SHORT_ROWS, _SHORT_ROW = 8, 512  # Several short rows hide the latency of each other's sums.
_MOST_ON_STACK = 2048
_MOST_STAGES = 12  # Each adds to the kernel's frame on the stack.


@dataclass(eq=False)
class RowFusion:
    stages: list[Group]
    rank: int
    workspace: nodes.Empty | None = None  # A small one is on the stack instead.

    @property
    def root(self) -> Node:
        return self.stages[-1].root

    @property
    def rows(self) -> Shape:
        return self.stages[-1].main.shape[: self.rank]

    def _length(self, node: Node) -> Extent:
        return extents.product(node.shape[self.rank :])

    @property
    def block(self) -> int:
        if any(isinstance(stage.anchor, nodes.Contraction) for stage in self.stages):
            most = _ROWS_FOR_PRODUCTS
        else:
            lengths = (self._length(stage.root) for stage in self.stages)
            most = _SHORT_ROWS if all(provably(n <= _SHORT_ROW) for n in lengths) else 1
        return min(most, max(count, 1)) if isinstance(count := self.rows[-1], int) else most

    @property
    def grid(self) -> Shape:
        return (*self.rows[:-1], extents.ceil_divide(self.rows[-1], self.block))

    @property
    def _starts(self) -> list[Extent]:
        """Where each stage leaves its block in a thread's workspace. The last entry is the end."""
        starts: list[Extent] = [0]
        for stage in self.stages[:-1]:
            size = self.block * self._length(stage.root)
            starts.append(starts[-1] + extents.ceil_divide(size, 16) * 16)
        return starts

    def add_workspace(self) -> None:
        size, threads = self._starts[-1], extents.minimum(extents.product(self.grid), MOST_THREADS)
        if not (isinstance(size, int) and size <= _MOST_ON_STACK):
            self.workspace = nodes.Empty((threads * size,), self.root.element_type)

    def emit(self, kernel: Kernel, emit_stage: Callable[[Kernel], object]) -> None:
        *starts, size = self._starts
        work = self.block * sum(_work(stage, self.rank) for stage in self.stages)

        def run(*indices: Extent) -> None:
            if self.workspace is None:
                assert isinstance(size, int)
                memory = kernel.scratch(max(size, 1), self.stages[0].root.element_type)
                base: Extent = 0
            else:
                memory = kernel.memory(self.workspace)
                base = kernel.thread_id() * size
            first = kernel.name(indices[-1] * self.block, extents.NONNEGATIVE)
            end = kernel.name(extents.minimum(first + self.block, self.rows[-1]))
            row = linearise((*indices[:-1], first), self.rows)
            for stage, start in zip(self.stages, starts, strict=False):
                kernel.held[stage.root] = memory, base + start - row * self._length(stage.root)
            kernel.rows = Rows(indices[:-1], first, end, self.block)
            for stage in self.stages:
                kernel.group = stage
                with kernel.scope():
                    emit_stage(kernel)
            kernel.rows = None

        kernel.distribute(self.grid, work, run)
        kernel.workgroups = extents.minimum(kernel.workgroups, MOST_THREADS)


def fuse_rows(groups: list[Group], graph: Graph) -> list[Group | RowFusion]:
    """Each row fusion takes the place of its last stage."""
    readers: dict[Node, list[Group]] = defaultdict(list)
    for group in groups:
        for node in group.inputs:
            readers[node].append(group)
    by_root = {group.root: group for group in groups}
    found: list[Group | RowFusion] = []
    for last in reversed(groups):
        if last.root not in by_root:
            continue
        rank = len(last.main.shape) - 1
        is_stage = rank > 0 and _is_stage(last, rank)
        stages = _stages(last, rank, by_root, readers, graph) if is_stage else []
        if any(isinstance(stage.anchor, nodes.Reduce) for stage in stages[:-1]):
            found.append(fusion := RowFusion(stages, rank))
            fusion.add_workspace()
            for stage in stages:
                del by_root[stage.root]
        else:
            found.append(last)
    return found[::-1]


def _stages(
    last: Group,
    rank: int,
    by_root: dict[Node, Group],
    readers: dict[Node, list[Group]],
    graph: Graph,
) -> list[Group]:
    """`last`, after all the groups whose results only later stages read, each row in its own."""
    stages, inputs, scalars = {last.root: last}, set(last.inputs), set(last.scalars)
    strays = set(_read_across_rows(last, rank))

    def fits(group: Group) -> bool:
        root = group.root
        return (
            all(reader.root in stages for reader in readers[root])
            and root not in graph.needed_in_memory
            and root not in strays
            and root.element_type == last.root.element_type
            and root.element_type.width > 1
            and graph.computed[root].block == graph.computed[last.root].block
            and not any(graph.is_overwritten(x, root, last.root) for x in group.inputs)
            and len(stages) < _MOST_STAGES
            and len(inputs | group.inputs) < MOST_TENSORS
            and len(scalars | group.scalars) <= graph.machine.most_scalars
            and _is_stage(group, rank)
        )

    waiting = inputs & by_root.keys()
    while waiting:
        waiting.remove(root := max(waiting, key=graph.order.__getitem__))
        if fits(group := by_root[root]):
            stages[root] = group
            inputs, scalars = (inputs - {root}) | group.inputs, scalars | group.scalars
            strays.update(_read_across_rows(group, rank))
            waiting |= group.inputs & by_root.keys()
    return list(reversed(stages.values()))


def _is_stage(group: Group, rank: int) -> bool:
    """Whether the group can compute some of its rows alone."""
    main = group.main
    if group.is_prepared or isinstance(group.root, nodes.InPlace | nodes.Fill):
        return False
    if len(group.root.shape) < rank or main in _read_across_rows(group, rank):
        return False
    if isinstance(main, nodes.Contraction):  # One filter for all rows may not stay in the cache.
        return 0 < main.batch_rank == rank - 1 == len(main.shape) - 2
    if not isinstance(main, nodes.Map | nodes.Reduce):
        return False
    # With more long axes, the rows may be few.
    is_line = sum(possibly(extent != 1) for extent in main.body.loops[rank:]) <= 1
    return is_line and (isinstance(main, nodes.Map) or main.kept[:rank] == tuple(range(rank)))


def _read_across_rows(group: Group, rank: int) -> Iterator[Node]:
    """The nodes from which a row of the group may read another row."""
    pending, seen = [(group.root, True)], set[tuple[Node, bool]]()
    while pending:
        node, is_aligned = pending.pop()
        if not is_aligned:
            yield node
        if node is group.root or node in group.members:
            reads = {(x, is_aligned and _keeps_rows(node, x, rank)) for x, _ in node.reads()}
            pending += reads - seen
            seen |= reads


def _keeps_rows(node: Node, source: Node, rank: int) -> bool:
    if len(source.shape) < rank or len(node.shape) < rank:
        return False
    if isinstance(node, nodes.Reshape):
        return provably_same(node.shape[:rank], source.shape[:rank])
    if isinstance(node, nodes.Contraction):
        return source is not node.rhs
    if not isinstance(node, nodes.Map | nodes.Reduce) or source in node.body.gathered.values():
        return False
    inputs = zip(node.body.inputs, node.body.payload.accesses, strict=True)
    accesses = (access for x, access in inputs if x is source)
    return all(
        access[i] == {i: 1} or provably_same((source.shape[i], node.shape[i]), (1, 1))
        for access in accesses
        for i in range(rank)
    )


def _work(stage: Group, rank: int) -> Extent:
    """The operations for one row."""
    main = stage.main
    if isinstance(main, nodes.Reduce):
        return extents.product(main.body.loops[rank:]) * (stage.cost + main.body.payload.cost)
    summed = 2 * main.lhs.shape[-1] if isinstance(main, nodes.Contraction) else 0
    return extents.product(main.shape[rank:]) * (stage.cost + summed)
