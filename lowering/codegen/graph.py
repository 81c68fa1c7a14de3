"""Reads the linalg and tensor ops of a function as nodes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import attributes, extents, structure
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, possibly, provably_same
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.builder import is_extent_type
from pyir.lowering.codegen.machine import MOST_THREADS, GraphEditor, KernelCall, Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.payloads import read_payload, weights_of
from pyir.lowering.core import structured
from pyir.lowering.core.kernel_calls import KERNEL_CALL, OPERANDS, PRIMITIVE
from pyir.lowering.core.structured import ancestors, constant_of, is_tensor
from pyir.lowering.weights.analysis import WeightAnalysis

NodeT = TypeVar("NodeT", bound=Node)

_MATMULS = ("linalg.matmul", "linalg.batch_matmul", "linalg.contract")


def _library_call(generic: ir.OpView) -> str | None:
    return None if (name := generic.library_call) is None else name.value


def _steps(convolution: ir.OpView) -> list[tuple[int, ...]]:
    return [(x[0], x[1]) for x in (convolution.strides, convolution.dilations)]


def _window_of(filter: Node, strides: tuple[int, ...], dilations: tuple[int, ...]) -> nodes.Window:
    sizes = tuple(static(extent, "a window") for extent in filter.shape[: len(strides)])
    return nodes.Window(sizes, strides, dilations)


def _as_interleave(update: nodes.Update) -> nodes.Interleave | None:
    """If the update and the one before it fill the two places of a last axis."""
    before, shape = update.target, update.shape
    if not isinstance(before, nodes.Update) or not isinstance(before.target, nodes.Empty):
        return None
    if not isinstance(update.element_type, ir.FloatType) or not provably_same(shape[-1:], (2,)):
        return None
    corner, column = (0,) * (len(shape) - 1), (*shape[:-1], 1)
    for place, x in enumerate((before, update)):
        if not provably_same((x.starts, x.part.shape), ((*corner, place), column)):
            return None
    return nodes.Interleave(shape, update.element_type, before.part, update.part)


class Graph:
    """`computed` lists the nodes that kernels can compute, each with the op that it goes before."""

    def __init__(self, body: ir.Block, weights: WeightAnalysis, machine: Machine) -> None:
        self.body, self.machine = body, machine
        self.nodes: dict[ir.Value, Node] = {}
        self.values: dict[Node, ir.Value] = {}  # The nodes that a machine adds have none.
        self.prepared: set[Node] = set()  # These are computed when the weights are set.
        self._prepared_values = set(weights.prepared())
        self._constants: set[Node] = set()
        self._origins = weights.origins
        self.computed: dict[Node, ir.Operation] = {}
        self.needed_in_memory: set[Node] = set()
        # When each node is computed, and when its memory may be overwritten, in program order.
        self.times: dict[Node, int] = {}
        self.order: dict[Node, int] = {}  # It tells apart the nodes of one op.
        self.overwrites: dict[Node, list[int]] = defaultdict(list)
        self.kernel_calls: list[ir.Operation] = []
        self._numbers: dict[ir.Value, nodes.Number] = {}
        self._first = structure.operations(body)[0]
        self._workspace_node = nodes.Empty((MOST_THREADS, 0), ir.F32Type.get())
        for time, operation in enumerate(structured.host_operations(body)):
            self._time, self._operation = time, operation
            if operation.name == "scf.while":
                for init in filter(is_tensor, operation.operands):
                    self.overwrites[self.node(init).storage].append(time)
            if operation.name == KERNEL_CALL:
                self._call_kernel(operation)
            elif (node := self._read(operation)) is not None:
                self._bind(operation.result, self._schedule(node))
            else:
                operands = (self.nodes[x] for x in operation.operands if x in self.nodes)
                self.needed_in_memory.update(operands)

    def is_overwritten(self, source: Node, after: Node, before: Node) -> bool:
        """Delaying a read of `source` past that would force a copy of the whole tensor."""
        times = self.overwrites.get(source.storage, ())
        return any(self.times[after] < time < self.times[before] for time in times)

    def _bind(self, value: ir.Value, node: Node) -> None:
        self.nodes[value], self.values[node] = node, value
        if value in self._prepared_values:
            self.prepared.add(node)
        elif value in self._origins and not self._origins[value]:
            self._constants.add(node)

    def _add(self, node: NodeT) -> NodeT:
        """Add a step that no op stands for. It is prepared if what it reads is."""
        sources = {source for source, _ in node.reads()} - self._constants
        if not all(isinstance(extent, int) for extent in node.shape):
            return self._schedule(node)
        if not sources:
            self._constants.add(node)
        elif sources <= self.prepared:
            self.prepared.add(node)
        return self._schedule(node)

    def _schedule(self, node: NodeT) -> NodeT:
        self.order[node] = len(self.order)
        self.computed[node], self.times[node] = self._operation, self._time
        if isinstance(node, nodes.InPlace):
            self.overwrites[node.target.storage].append(self._time)
        return node

    def number(self, x: nodes.Number, bounds: extents.Bounds = extents.UNBOUNDED) -> Any:
        """A host scalar as a constant or an extent, if it can be one. It is its leaf's source."""
        if not isinstance(x, ir.Value):
            return x
        if x not in self._numbers:
            if (found := constant_of(x)) is None:
                found = Leaf(x, bounds).extent if is_extent_type(x.type) else x
            self._numbers[x] = found
        return self._numbers[x]

    def _size(self, size: int | ir.Value) -> Extent:
        return self.number(size, extents.NONNEGATIVE)

    def node(self, value: ir.Value) -> Node:
        if value not in self.nodes:
            with structure.after_definition(value):
                sizes = structured.sizes_of(value)
            self._bind(value, Node(tuple(map(self._size, sizes)), value.type.element_type))
        return self.nodes[value]

    def _mixed(self, static: Sequence[int], dynamic: Iterable[ir.Value]) -> Shape:
        rest = iter(dynamic)
        return tuple(self._size(next(rest)) if n == structured.DYNAMIC else n for n in static)

    def _window(self, view: ir.OpView) -> tuple[Shape, Shape, Shape]:
        return (
            self._mixed(view.static_offsets, view.offsets),
            self._mixed(view.static_sizes, view.sizes),
            self._mixed(view.static_strides, view.strides),
        )

    def _read(self, operation: ir.Operation) -> Node | None:
        if len(operation.results) != 1 or not is_tensor(operation.result):
            return None
        view, type, operands = operation.opview, operation.result.type, list(operation.operands)
        element = type.element_type
        match operation.name:
            case "tensor.empty":
                return nodes.Empty(self._mixed(type.shape, operands), element)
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
                update = nodes.Update(target.shape, element, target, part, starts, steps)
                return _as_interleave(update) or update
            case "tensor.pad":
                return self._pad(view, element)
            case "linalg.generic" if _library_call(view) == structured.NARROW_GROUPS:
                maps = view.indexing_maps[0].value.results[1:3]
                down, across = map(weights_of, maps)
                return self._depthwise(view, (down[1], across[2]), (down[4], across[5]))
            case "linalg.generic":
                return self._generic(view, element)
            case "tensor.from_elements" if len(operands) == 1:
                return nodes.Fill(tuple(type.shape), element, operands[0])
            case name if name in _MATMULS:
                return self._contraction(view, (), ())
            case "linalg.conv_2d_nhwc_hwcf":
                return self._contraction(view, *_steps(view))
            case "linalg.depthwise_conv_2d_nhwc_hwc":
                return self._depthwise(view, *_steps(view))
            case "iree_linalg_ext.scatter":
                return self._scatter(operation, element)
        return None

    def _call_kernel(self, operation: ir.Operation) -> None:
        stored = {name: attributes.from_mlir(x) for name, x in operation.attributes.items()}
        primitive, operands = DECLARATIONS[stored[PRIMITIVE]], iter(operation.operands)
        fields = {x.name: x.accept(stored.get(x.name)) for x in primitive.attribute_fields}
        groups, dtypes = defaultdict(list), {}
        for name, dtype in json.loads(stored[OPERANDS]):
            if dtype is None:
                groups[name].append(self.number(next(operands)))
            else:
                groups[name].append(self.node(next(operands)))
                dtypes[name] = np.dtype(dtype)
        for field in primitive.operand_fields:
            group = tuple(groups[field.name])
            fields[field.name] = group if field.is_variadic else next(iter(group), None)
        types = [result.type for result in operation.results]
        likes = [Node(self._mixed(x.shape, operands), x.element_type) for x in types]
        call = KernelCall(fields, dtypes, likes, self._add)
        made = self.machine.kernels[primitive](self.machine, call)
        for result, node in zip(operation.results, made, strict=True):
            self._bind(result, self._schedule(node))
        self.kernel_calls.append(operation)

    def _scatter(self, operation: ir.Operation, element: ir.Type) -> Node:
        part, rows, target = map(self.node, operation.operands)
        *joins, _ = structure.operations(structure.blocks(operation)[0])
        combiner = joins[0].name if joins else None
        scatter = nodes.Scatter(target.shape, element, target, part, rows, combiner)
        if combiner == "arith.addf":
            wide, run = (element, sums.RUN) if element.width >= 32 else (ir.F32Type.get(), 1)
            if extents.possibly(part.shape[0] > run):
                scatter.losses = self._add(nodes.Empty(target.shape, wide))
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
                    shape = tuple(map(self._size, listed.operands))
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
        return nodes.Pad(shape, element, source, number, low)

    def _generic(self, view: ir.OpView, element: ir.Type) -> Node:
        block, init = view.region.blocks[0], self.node(view.outputs[0])
        *accesses, own = (tuple(map(weights_of, x.value.results)) for x in view.indexing_maps)
        inputs = list(map(self.node, view.inputs))
        loops: dict[int, Extent] = {}
        for node, access in zip([init, *inputs], [own, *accesses], strict=True):
            for extent, weights in zip(node.shape, access, strict=True):
                if list(weights.values()) == [1]:
                    loops.setdefault(min(weights), extent)
        for i, argument in enumerate(list(block.arguments)[:-1]):
            if not structure.is_used(argument):  # It only gives loops their extents.
                inputs[i], accesses[i] = self._add(nodes.Empty((), element)), ()

        is_reduction = len(loops) > len(own)
        payload, captured = read_payload(block, accesses, len(loops), is_reduction)
        body = nodes.Body(
            payload,
            tuple(loops[loop] for loop in range(len(loops))),
            inputs,
            {x: self.node(x) for x in captured if is_tensor(x)},
            {x: x for x in captured if not is_tensor(x)},
        )
        if is_reduction:
            assert isinstance(init, nodes.Fill)
            combiner, kept = structure.yielded(block)[0].owner.operation.name, tuple(map(min, own))
            return nodes.Reduce(init.shape, element, body, kept, init.number, combiner)
        if len(inputs) == 1 and payload.result == payload.arguments[0]:
            (source,), (access,) = inputs, accesses
            if sorted(list(x.items()) for x in access) == [[(i, 1)] for i in range(len(loops))]:
                return nodes.Transpose(init.shape, element, source, tuple(map(min, access)))
        return nodes.Map(init.shape, element, body)

    def _contraction(self, view: ir.OpView, *steps: tuple[int, ...]) -> Node:
        lhs, rhs, init = map(self.node, view.operands)
        window = _window_of(rhs, *steps)
        batch_rank = 0 if window.sizes else len(rhs.shape) - 2
        node = nodes.Contraction(init.shape, init.element_type, lhs, rhs, batch_rank, window)
        return self.machine.contraction(node, self._editor(rhs))

    def _depthwise(self, view: ir.OpView, *steps: tuple[int, ...]) -> Node:
        image, filter, init = map(self.node, view.operands)
        window = _window_of(filter, *steps)
        node = nodes.Depthwise(init.shape, init.element_type, image, filter, window)
        return self.machine.depthwise(node, self._editor(filter))

    def _editor(self, filter: Node) -> GraphEditor:
        return GraphEditor(self._add, partial(self._prepack, self.values[filter]), self._workspace)

    def _workspace(self, floats: int) -> Node:
        """A thread has the same part in every kernel, so that stays in its cache."""
        node = self._workspace_node
        if node not in self.computed:
            self.computed[self._add(node)] = self._first
        node.shape = (MOST_THREADS, extents.maximum(node.shape[1], floats))
        return node

    def _prepack(self, filter: ir.Value, node: Node) -> Node:
        """Add a node that reads only `filter`, before the loops in which that does not change."""
        self._add(node)
        outer = ancestors(self._operation, structure.defining_block(filter))
        if loops := [operation for operation in outer if operation.name == "scf.while"]:
            self.computed[node] = loops[-1]
        return node
