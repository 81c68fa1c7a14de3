"""Replaces a function's linalg ops by dispatches of generated kernels.

A dispatch's workload is its count of workgroups, and then an estimate of its operations.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.extents import Extent, Leaf
from pyir.lowering.codegen import fusion, loops, nodes
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.row_fusion import RowFusion, fuse_rows
from pyir.lowering.codegen.sharing import Call, Work, share_kernels
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import IndexEvaluator, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create
from pyir.lowering.linalg.conversion import simplify
from pyir.lowering.weights.analysis import PREPARED, WeightAnalysis

_LARGEST_SPLAT = 4096

Observer = Callable[[ir.Operation], object]


def schedule(module: ir.Module, machine: Machine, on_kernel: Observer | None = None) -> None:
    """`on_kernel` gets the function of each kernel as soon as that is whole."""
    graph = Graph(function.body_of(module), WeightAnalysis.of_program(module), machine)
    groups = fusion.plan(graph)
    works = fuse_rows(groups, graph) if machine.fuses_rows else groups
    calls = share_kernels((x for x in works if _needs_kernel(x.root, graph)), graph)
    host, replacements = _Host(graph, _Library(module, machine, on_kernel)), []
    for work in works:
        root, operation = work.root, graph.computed[work.root]
        with ir.InsertionPoint(operation), operation.location:
            result = host.dispatch(work, calls[work]) if work in calls else host.make(root)
        if graph.values.get(root, result) != result:
            replacements.append((graph.values[root], result))
        graph.values[root] = result
    for old, new in replacements:
        old.replace_all_uses_with(new)
    for operation in graph.kernel_calls:
        _erase(operation)
    simplify(module)


def _erase(call: ir.Operation) -> None:
    """MLIR keeps an op that it does not know. Only ops that are now dead still use this one."""
    with ir.InsertionPoint(call):
        for result in call.results:
            result.replace_all_uses_with(create("ub.poison", [result.type]).result)
    call.erase()


def _is_splat(node: Node, graph: Graph) -> bool:
    sizes = [extent for extent in node.shape if isinstance(extent, int)]
    is_small = len(sizes) == len(node.shape) and math.prod(sizes) <= _LARGEST_SPLAT
    is_fill = isinstance(node, nodes.Fill) and isinstance(graph.number(node.number), int | float)
    return is_fill and is_small


def _needs_kernel(node: Node, graph: Graph) -> bool:
    if isinstance(node, nodes.Empty | nodes.Reshape) or _is_splat(node, graph):
        return False
    value = graph.values.get(node)
    return value is None or value.owner.operation.name != "tensor.from_elements"


class _HostIntegers(IndexEvaluator):
    """Evaluates the extents of the graph or, with the arguments of a call, those of its kernel."""

    def __init__(self, arguments: Mapping[Any, Any] | None = None) -> None:
        super().__init__()
        self.arguments = arguments

    def leaf(self, leaf: Leaf) -> Scalar:
        source = leaf.source if self.arguments is None else self.arguments[leaf.source]
        return self(source) if isinstance(source, int) else to_index(Scalar(source))


class _Host:
    """Builds the ops that give each root its value."""

    def __init__(self, graph: Graph, library: "_Library") -> None:
        self.graph, self.values, self.library = graph, graph.values, library

    def _type(self, node: Node) -> ir.Type:
        if node in self.values:
            return self.values[node].type
        sizes = [n if isinstance(n, int) else structured.DYNAMIC for n in node.shape]
        return structured.tensor_of(sizes, node.element_type)

    def _dims(self, *tensors: Node) -> list[ir.Value]:
        integers = _HostIntegers()
        axes = (axis for x in tensors for axis in zip(x.shape, self._type(x).shape, strict=True))
        return [integers(extent).value for extent, declared in axes if declared < 0]

    def make(self, node: Node) -> ir.Value:
        """The value of a node that needs no kernel."""
        type = self._type(node)
        if isinstance(node, nodes.Reshape):
            groups = [self.values[node.source]], self._dims(node.source), self._dims(node)
            return create("flow.tensor.reshape", [type], *groups).result
        if isinstance(node, nodes.Empty):
            return create("tensor.empty", [type], self._dims(node)).result
        if isinstance(node, nodes.Fill) and _is_splat(node, self.graph):
            exact = structured.tensor_of(node.shape, node.element_type)
            splat = scalar.constant(self.graph.number(node.number), exact)
            return structured.cast(splat.value, type)
        return self.values[node]

    def dispatch(self, work: Work, call: Call) -> ir.Value:
        if isinstance(work, RowFusion) and work.workspace:
            self.values[work.workspace] = self.make(work.workspace)
        group = work.stages[-1] if isinstance(work, RowFusion) else work
        kernel, integers = self.library.kernel(call.template), _HostIntegers(call.arguments)
        given = [call.arguments[key] for key in kernel.arguments]
        if (target := group.overwritten) is not None:
            given.append(target)

        def value_of(x: Node | ir.Value | int) -> ir.Value:
            if isinstance(x, Node):
                return self.values[x]
            return integers(x).value if isinstance(x, int) else x

        tied = ir.IntegerAttr.get(ir.IndexType.get(), -1 if target is None else len(given) - 1)
        dispatch = create(
            "flow.dispatch",
            [self._type(group.root)],
            [integers(kernel.workgroups).value, integers(kernel.work).value],
            list(map(value_of, given)),
            self._dims(*(x for x in given if isinstance(x, Node))),
            self._dims(target or group.root),
            entry_points=ir.ArrayAttr.get([ir.SymbolRefAttr.get([kernel.name] * 2)]),
            tied_operands=ir.ArrayAttr.get([tied]),
        )
        if group.is_prepared:
            dispatch.attributes[PREPARED] = ir.UnitAttr.get()
        return dispatch.result


def kernels_of(module: ir.Module) -> dict[str, ir.Operation]:
    """The function of each kernel, by name."""
    sources = (op for op in structure.operations(module.body) if op.name == "stream.executable")
    inner = (structure.walk(*structure.blocks(source)) for source in sources)
    functions = (next(op for op in found if op.name == "func.func") for found in inner)
    return {function.attributes["sym_name"].value: function for function in functions}


class _Export(NamedTuple):
    """What a dispatch needs to know of a kernel."""

    name: str
    arguments: list[Hashable]
    workgroups: Extent
    work: Extent


class _Library:
    """The module's executables: one for each template."""

    def __init__(self, module: ir.Module, machine: Machine, on_kernel: Observer | None) -> None:
        self.main, self.machine, self.on_kernel = function.main_of(module), machine, on_kernel
        self._exports: dict[Work, _Export] = {}

    def kernel(self, template: Work) -> _Export:
        if template not in self._exports:
            self._exports[template] = self._add(template)
        return self._exports[template]

    def _add(self, template: Work) -> _Export:
        private = ir.StringAttr.get("private")
        with ir.InsertionPoint(self.main):
            executable = create("stream.executable", [], regions=1, sym_visibility=private)
        with structured.region(executable):
            export = create("stream.executable.export", [], regions=1)
            inner = create("builtin.module", [], regions=1)
            create("stream.executable.end", [])
        with structured.region(export, *[ir.IndexType.get()] * 2) as counts:
            create("stream.return", [], [counts.block.arguments[0], *[scalar.index(1).value] * 2])
        with structured.region(inner):
            entry = func.FuncOp("kernel", ([], []))
        kind, kernel = _generate(template, self.machine, entry)
        name = f"{kind}_{len(self._exports)}"
        for symbol in (executable, export, entry):
            symbol.attributes["sym_name"] = ir.StringAttr.get(name)
        export.attributes["function_ref"] = ir.FlatSymbolRefAttr.get(name)
        if self.on_kernel:
            self.on_kernel(entry.operation)
        return _Export(name, list(kernel.arguments)[1:], kernel.workgroups, kernel.work)


def _emit(kernel: Kernel) -> str:
    """Generate the code of the kernel's group, and return its kind."""
    match main := kernel.group.main:
        case MachineOp():
            main.emit(kernel)
            return main.kind
        case nodes.Reduce():
            loops.emit_reduction(kernel, main)
            return "reduction"
        case nodes.Scatter():
            loops.emit_scatter(kernel, main)
            return "scatter"
    return loops.emit_pointwise(kernel)


def _generate(work: Work, machine: Machine, entry: func.FuncOp) -> tuple[str, Kernel]:
    block, kind = entry.add_entry_block(), "rows"
    with ir.InsertionPoint(block):
        kernel = Kernel(work.stages[-1] if isinstance(work, RowFusion) else work, machine, block)
        kernel.memory(work.root)
        if isinstance(work, RowFusion):
            work.emit(kernel, _emit)
        else:
            kind = _emit(kernel)
        func.return_([])
    result = block.arguments[0]  # IREE passes it after the operands.
    result.replace_all_uses_with(block.add_argument(result.type, ir.Location.unknown()))
    block.erase_argument(0)
    types = [argument.type for argument in block.arguments]
    entry.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    return kind, kernel
