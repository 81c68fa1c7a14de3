"""Reads the linalg and tensor ops of a function as nodes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents, structure
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, possibly
from pyir.dialects_td.core.values import static
from pyir.lowering.bufferize.buffers import is_tensor
from pyir.lowering.bufferize.ownership import ancestors
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.machine import MOST_SEATS, Additions, Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.core import structured
from pyir.lowering.core.structured import constant_of

_MATMULS = ("linalg.matmul", "linalg.batch_matmul", "linalg.contract")
_CONVOLUTIONS = ("linalg.conv_2d_nhwc_hwcf", "linalg.depthwise_conv_2d_nhwc_hwc")
_FREE_OPS = ("linalg.index", "linalg.yield", "tensor.extract", "arith.index_cast", "arith.constant")


def _weights(expression: ir.AffineExpr) -> dict[int, int]:
    if isinstance(expression, ir.AffineDimExpr):
        return {expression.position: 1}
    if isinstance(expression, ir.AffineAddExpr):
        return _weights(expression.lhs) | _weights(expression.rhs)
    if isinstance(expression, ir.AffineMulExpr):
        return dict.fromkeys(_weights(expression.lhs), expression.rhs.value)
    return {}


def _has_cost(operation: ir.Operation) -> bool:
    """Arithmetic on indices is mostly the same for all lanes, and leaves the inner loop."""
    is_indexing = any(isinstance(result.type, ir.IndexType) for result in operation.results)
    return operation.name not in _FREE_OPS and not is_indexing


def _follows_loops(extract: ir.Operation, loops: int) -> bool:
    """Whether each index is its loop's, perhaps times a step: 1, or 0 for a rare broadcast."""

    def is_loop(index: ir.Value, loop: int, may_step: bool = True) -> bool:
        source = structure.producer(index)
        if source is not None and source.name == "arith.muli" and may_step:
            return any(is_loop(factor, loop, False) for factor in source.operands)
        return (
            source is not None
            and source.name == "linalg.index"
            and source.attributes["dim"].value == loop
        )

    indices = list(extract.operands)[1:]
    return len(indices) == loops and all(is_loop(index, i) for i, index in enumerate(indices))


class Graph:
    """`computed` lists the nodes that kernels can compute, each with the op that it goes before."""

    def __init__(self, body: ir.Block, machine: Machine) -> None:
        self.machine = machine
        self.nodes: dict[ir.Value, Node] = {}
        self.computed: dict[Node, ir.Operation] = {}
        self.needed_in_memory: set[Node] = set()
        # When each node is computed, and when its memory may be overwritten, in program order.
        self.times: dict[Node, int] = {}
        self.order: dict[Node, int] = {}  # It tells apart the nodes of one op.
        self.overwrites: dict[Node, list[int]] = defaultdict(list)
        self._integers: dict[ir.Value, Extent] = {}
        self._first = structure.operations(body)[0]
        self._seats = nodes.Blank((MOST_SEATS, 0), ir.F32Type.get())
        for self._time, operation in enumerate(structured.host_operations(body)):
            self._operation = operation
            if operation.name == "scf.while":
                for init in filter(is_tensor, operation.operands):
                    self.overwrites[self.node(init).storage].append(self._time)
            if (node := self._read(operation)) is not None:
                node.value = operation.result
                self.nodes[operation.result] = self._add(node)
            else:
                self.needed_in_memory.update(
                    self.nodes[x] for x in operation.operands if x in self.nodes
                )

    def is_overwritten(self, source: Node, after: Node, before: Node) -> bool:
        """Delaying a read of `source` past that would force a copy of the whole tensor."""
        times = self.overwrites.get(source.storage, ())
        return any(self.times[after] < time < self.times[before] for time in times)

    def _add(self, node: Any) -> Any:
        self.order[node] = len(self.order)
        self.computed[node], self.times[node] = self._operation, self._time
        if isinstance(node, nodes.InPlace):
            self.overwrites[node.target.storage].append(self._time)
        return node

    def integer(self, value: ir.Value, bounds: extents.Bounds = extents.UNBOUNDED) -> Extent:
        """A host integer. Its leaf's source is the value."""
        if value not in self._integers:
            constant = constant_of(value)
            self._integers[value] = Leaf(value, bounds).extent if constant is None else constant
        return self._integers[value]

    def node(self, value: ir.Value) -> Node:
        if value not in self.nodes:
            with structure.after_definition(value):
                sizes = structured.sizes_of(value)
            shape = tuple(
                n if isinstance(n, int) else self.integer(n, extents.NONNEGATIVE) for n in sizes
            )
            self.nodes[value] = Node(shape, value.type.element_type, value=value)
        return self.nodes[value]

    def _mixed(self, static: Sequence[int], dynamic: Sequence[ir.Value]) -> Shape:
        rest = iter(dynamic)
        return tuple(
            self.integer(next(rest), extents.NONNEGATIVE) if n == structured.DYNAMIC else n
            for n in static
        )

    def _window(self, view: ir.OpView) -> tuple[Shape, Shape, Shape]:
        return (
            self._mixed(view.static_offsets, view.offsets),
            self._mixed(view.static_sizes, view.sizes),
            self._mixed(view.static_strides, view.strides),
        )

    def _read(self, operation: ir.Operation) -> Node | None:
        if len(operation.results) != 1 or not isinstance(
            operation.result.type, ir.RankedTensorType
        ):
            return None
        view, type, operands = operation.opview, operation.result.type, list(operation.operands)
        element = type.element_type
        match operation.name:
            case "tensor.empty":
                return nodes.Blank(self._mixed(type.shape, operands), element)
            case "arith.constant" if (number := constant_of(operation.result)) is not None:
                return nodes.Fill(tuple(type.shape), element, number)
            case "linalg.fill":
                return nodes.Fill(self.node(operands[1]).shape, element, operands[0])
            case name if name in structured.RESHAPES:
                shape = self._reshaped(operation)
                return (
                    None if shape is None else nodes.Reshape(shape, element, self.node(operands[0]))
                )
            case "tensor.extract_slice":
                starts, sizes, steps = self._window(view)
                part: Node = nodes.Slice(sizes, element, self.node(view.source), starts, steps)
                return part if len(sizes) == type.rank else self._reduce_rank(part, type)
            case "tensor.insert_slice":
                (starts, sizes, steps), target = self._window(view), self.node(view.dest)
                part = self.node(view.source)
                if len(part.shape) != len(sizes):
                    part = self._add(nodes.Reshape(sizes, element, part))
                return nodes.Update(target.shape, element, target, part, starts, steps)
            case "tensor.pad":
                return self._pad(view, element)
            case "linalg.generic" if "strides" in operation.attributes:
                return self._convolution(operation, element)
            case "linalg.generic":
                return self._generic(view, element)
            case "tensor.from_elements" if len(operands) == 1:
                return nodes.Fill(tuple(type.shape), element, operands[0])
            case name if name in _MATMULS or name in _CONVOLUTIONS:
                return self._convolution(operation, element)
            case "iree_linalg_ext.scatter":
                return self._scatter(operation, element)
        return None

    def _scatter(self, operation: ir.Operation, element: ir.Type) -> Node:
        part, rows, target = map(self.node, operation.operands)
        accumulates = len(structure.blocks(operation)[0].operations) > 1
        scatter = nodes.Scatter(target.shape, element, target, part, rows, accumulates)
        if accumulates and isinstance(element, ir.FloatType):
            wide, run = (element, sums.RUN) if element.width >= 32 else (ir.F32Type.get(), 1)
            if extents.possibly(part.shape[0] > run):
                scatter.losses = self._add(nodes.Blank(target.shape, wide))
        return scatter

    def _reduce_rank(self, part: Node, type: ir.Type) -> Node:
        long = iter(extent for extent in part.shape if possibly(extent != 1))
        shape = tuple(1 if extent == 1 else next(long) for extent in type.shape)
        return nodes.Reshape(shape, part.element_type, self._add(part))

    def _reshaped(self, operation: ir.Operation) -> "Shape | None":
        view, source, declared = (
            operation.opview,
            self.node(operation.operands[0]),
            operation.result.type.shape,
        )
        match operation.name:
            case "tensor.cast":
                shape = source.shape
            case "tensor.collapse_shape":
                groups = [[axis.value for axis in group] for group in view.reassociation]
                shape = tuple(
                    extents.product(source.shape[axis] for axis in group) for group in groups
                )
            case "tensor.expand_shape":
                shape = self._mixed(view.static_output_shape, view.output_shape)
            case _:
                listed = structure.producer(view.shape)
                if listed is not None and listed.name == "tensor.from_elements":
                    shape = tuple(
                        self.integer(size, extents.NONNEGATIVE) for size in listed.operands
                    )
                elif min(declared, default=0) >= 0:
                    shape = tuple(declared)
                else:
                    return None
        return tuple(found if n < 0 else n for n, found in zip(declared, shape, strict=True))

    def _pad(self, view: ir.OpView, element: ir.Type) -> Node:
        source = self.node(view.source)
        low, high = self._mixed(view.static_low, view.low), self._mixed(view.static_high, view.high)
        shape = tuple(a + n + b for a, n, b in zip(low, source.shape, high, strict=True))
        (number,) = structure.yielded(view.region.blocks[0])
        return nodes.Pad(shape, element, source, low, nodes.Fill((), element, number))

    def _generic(self, view: ir.OpView, element: ir.Type) -> Node:
        block, init = view.region.blocks[0], self.node(view.outputs[0])
        *accesses, own = (tuple(map(_weights, map_.value.results)) for map_ in view.indexing_maps)
        inputs = list(zip(map(self.node, view.inputs), accesses, strict=True))
        loops: dict[int, Extent] = {}
        for node, access in [(init, own), *inputs]:
            for extent, weights in zip(node.shape, access, strict=True):
                if list(weights.values()) == [1]:
                    loops.setdefault(min(weights), extent)

        operations = list(structure.walk(block))
        extracts = [op for op in operations if op.name == "tensor.extract"]
        gathered = [op.operands[0] for op in extracts]
        repeated = {op.operands[0] for op in extracts if not _follows_loops(op, len(loops))}
        is_index_work = isinstance(element, ir.IntegerType) and not inputs and not gathered
        pairs = zip(inputs, block.arguments, strict=False)
        body = nodes.Body(
            block,
            tuple(loops[loop] for loop in range(len(loops))),
            [
                entry if structure.is_used(argument) else (self._add(nodes.Blank((), element)), ())
                for entry, argument in pairs
            ],
            {source: self.node(source) for source in gathered},
            repeated,
            uses_indices=any(op.name == "linalg.index" for op in operations),
            cost=0 if is_index_work else sum(map(_has_cost, operations)),
        )
        if len(loops) > len(own):
            combiner = structure.yielded(block)[0].owner.operation
            (term,) = (x for x in combiner.operands if x != block.arguments[-1])
            assert isinstance(init, nodes.Fill)
            return nodes.Reduce(
                init.shape, element, body, tuple(map(min, own)), init, combiner.name, term
            )
        if len(inputs) == 1 and structure.yielded(block)[0] == block.arguments[0]:
            source, access = inputs[0]
            if sorted(list(x.items()) for x in access) == [[(i, 1)] for i in range(len(loops))]:
                return nodes.Transpose(init.shape, element, source, tuple(map(min, access)))
        return nodes.Map(init.shape, element, body)

    def _convolution(self, operation: ir.Operation, element: ir.Type) -> Node:
        image, filter, init = map(self.node, operation.operands)
        if operation.name in _MATMULS:
            rank = len(filter.shape) - 2
            node: nodes.Convolution = nodes.Contraction(
                init.shape, element, image, filter, batch_rank=rank
            )
        else:
            kind = nodes.Contraction if operation.name == _CONVOLUTIONS[0] else nodes.Depthwise
            strides, dilations = (operation.attributes[name] for name in ("strides", "dilations"))
            window = tuple(static(extent, "a window") for extent in filter.shape[:2])
            steps = [strides[0], strides[1]], [dilations[0], dilations[1]]
            node = kind(init.shape, element, image, filter, window, *steps)
        early = partial(self._add_early, filter.value)
        return self.machine.adapt(node, Additions(self._add, early, self._workspace))

    def _workspace(self, floats: int) -> Node:
        """A seat has the same part in every kernel, so it stays in the cache of one thread."""
        if self._seats not in self.computed:
            self.computed[self._add(self._seats)] = self._first
        self._seats.shape = (MOST_SEATS, extents.maximum(self._seats.shape[1], floats))
        return self._seats

    def _add_early(self, source: ir.Value, node: Node) -> Any:
        """Add a node that reads only `source`, before the loops in which that does not change."""
        self._add(node).is_packing = True
        outer = ancestors(self._operation, structure.defining_block(source))
        if loops := [operation for operation in outer if operation.name == "scf.while"]:
            self.computed[node] = loops[-1]
        return node
