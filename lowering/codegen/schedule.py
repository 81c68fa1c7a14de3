"""Replaces a function's linalg ops by dispatches of generated kernels.

A dispatch's workload is its count of workgroups, and then an estimate of its operations.
"""

import math
from typing import Any

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.extents import Leaf
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.lowering.codegen import fusion, loops, nodes, row_fusion
from pyir.lowering.codegen.fusion import Group
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import Machine
from pyir.lowering.codegen.row_fusion import Chain
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import constant_of, create
from pyir.lowering.linalg.conversion import simplify
from pyir.lowering.linalg.indices import IndexEvaluator, to_index
from pyir.lowering.weights import prepare

_GENERATORS: dict[type[nodes.Node], tuple[str, Any]] = {
    nodes.Contraction: ("contraction", lambda kernel, node: kernel.machine.convolve(kernel, node)),
    nodes.Depthwise: ("depthwise", lambda kernel, node: kernel.machine.convolve(kernel, node)),
    nodes.Reduce: ("reduction", loops.emit_reduction),
    nodes.Scatter: ("scatter", loops.emit_scatter),
}


_LARGEST_SPLAT = 4096


def schedule(module: ir.Module, machine: Machine) -> None:
    body = function.body_of(module)
    written = prepare.written_parameters(module)
    reads = (op for op in structure.walk(body) if op.name == ParameterOp.op_name)
    weights = {op.result for op in reads if op.opview.parameter_name not in written}
    graph = Graph(body, machine)
    library = _Library(module)
    replacements = []
    groups = fusion.plan(graph, weights)
    linked = row_fusion.link(groups, graph) if machine.runs_chains else {}
    inner = {stage.root for chain in linked.values() for stage in chain.stages[:-1]}
    for group in (group for group in groups if group.root not in inner):
        root, operation = group.root, graph.computed[group.root]
        with ir.InsertionPoint(operation), operation.location:
            result = _compute(group, linked.get(root), graph, library)
        if root.value is not None:
            replacements.append((root.value, result))
        root.value = result
    for old, new in replacements:
        if old != new:
            old.replace_all_uses_with(new)
    simplify(module)


class _HostEvaluator(IndexEvaluator):
    def leaf(self, leaf: Leaf) -> Scalar:
        return to_index(Scalar(leaf.source))


def _compute(group: Group, chain: Chain | None, graph: Graph, library: "_Library") -> ir.Value:
    root, host = group.root, _HostEvaluator()
    sizes = [n if isinstance(n, int) else host(n).value for n in root.shape]
    if isinstance(root, nodes.Blank):
        return structured.empty(sizes, root.element_type) if root.value is None else root.value
    if isinstance(root, nodes.Fill) and (constant := _as_constant(root)) is not None:
        return constant
    if root.value is not None and root.value.owner.operation.name == "tensor.from_elements":
        return root.value
    type = structured.tensor_of(sizes, root.element_type) if root.value is None else root.value.type
    dims = [
        host(n).value for n, declared in zip(root.shape, type.shape, strict=True) if declared < 0
    ]
    if isinstance(root, nodes.Reshape):
        source = root.source.value
        return create("flow.tensor.reshape", [type], [source], _dims(source), dims).result

    if chain and chain.workspace:
        chain.workspace.value = _compute(Group(chain.workspace), None, graph, library)
    name, kernel = library.add(group, chain, graph)
    operands = [key.value if isinstance(key, nodes.Node) else key for key in kernel.arguments][1:]
    if (target := group.overwritten) is not None:
        operands.append(target.value)
    dispatch = create(
        "flow.dispatch",
        [type],
        [host(kernel.workgroups).value, host(kernel.work).value],
        operands,
        [dim for operand in operands for dim in _dims(operand)],
        dims if target is None else _dims(target.value),
        entry_points=ir.ArrayAttr.get([ir.SymbolRefAttr.get([name, name])]),
        tied_operands=ir.ArrayAttr.get(
            [ir.IntegerAttr.get(ir.IndexType.get(), -1 if target is None else len(operands) - 1)]
        ),
    )
    if group.is_prepared:
        dispatch.attributes[prepare.PREPARED] = ir.UnitAttr.get()
    return dispatch.result


def _as_constant(fill: nodes.Fill) -> ir.Value | None:
    number = constant_of(fill.number) if isinstance(fill.number, ir.Value) else fill.number
    sizes = [extent for extent in fill.shape if isinstance(extent, int)]
    if number is None or len(sizes) < len(fill.shape) or math.prod(sizes) > _LARGEST_SPLAT:
        return None
    type = structured.tensor_of(sizes, fill.element_type)
    splat = scalar.constant(number, type).value
    return splat if fill.value is None else structured.cast(splat, fill.value.type)


def _dims(value: ir.Value) -> list[ir.Value]:
    is_tensor = isinstance(value.type, ir.RankedTensorType)
    return structured.dynamic(structured.sizes_of(value)) if is_tensor else []


def kernels_of(module: ir.Module) -> dict[str, ir.Operation]:
    """The function of each kernel, by name."""
    sources = (op for op in structure.operations(module.body) if op.name == "stream.executable")
    inner = (structure.walk(*structure.blocks(source)) for source in sources)
    functions = (next(op for op in found if op.name == "func.func") for found in inner)
    return {function.attributes["sym_name"].value: function for function in functions}


class _Library:
    """The module's executables. Kernels with the same code share one."""

    def __init__(self, module: ir.Module) -> None:
        self.main = function.main_of(module)
        self.names: dict[str, str] = {}

    def add(self, group: Group, chain: Chain | None, graph: Graph) -> tuple[str, Kernel]:
        with ir.InsertionPoint(self.main):
            executable = create(
                "stream.executable", [], regions=1, sym_visibility=ir.StringAttr.get("private")
            )
        block = executable.regions[0].blocks.append()
        with ir.InsertionPoint(block):
            inner = create("builtin.module", [], regions=1)
            create("stream.executable.end", [])
        with ir.InsertionPoint(inner.regions[0].blocks.append()):
            entry = func.FuncOp("kernel", ([], []))
        kind, kernel = _generate(group, chain, graph, entry)

        if (code := structure.code_of(entry.operation)) in self.names:
            executable.erase()
            return self.names[code], kernel
        name = self.names[code] = f"{kind}_{len(self.names)}"
        executable.attributes["sym_name"] = entry.attributes["sym_name"] = ir.StringAttr.get(name)
        with ir.InsertionPoint(inner):
            export = create(
                "stream.executable.export",
                [],
                regions=1,
                sym_name=ir.StringAttr.get(name),
                function_ref=ir.FlatSymbolRefAttr.get(name),
            )
        counts = export.regions[0].blocks.append(*[ir.IndexType.get()] * 2)
        with ir.InsertionPoint(counts):
            create("stream.return", [], [counts.arguments[0], *[scalar.index(1).value] * 2])
        return name, kernel


def _emit(kernel: Kernel) -> str:
    """Generate the code of the kernel's group, and return its kind."""
    main = kernel.group.anchor or kernel.group.root
    if isinstance(main, nodes.Special):
        main.emit(kernel, main)
        return main.kind
    kind, emit = _GENERATORS.get(type(main), ("pointwise", lambda k, _: loops.emit_pointwise(k)))
    emit(kernel, main)
    return kind


def _generate(
    group: Group, chain: Chain | None, graph: Graph, entry: func.FuncOp
) -> tuple[str, Kernel]:
    block = entry.add_entry_block()
    kernel, kind = Kernel(group, graph, block), "chain"
    with ir.InsertionPoint(block):
        kernel.memory(group.root)
        if chain:
            chain.emit(kernel, _emit)
        else:
            kind = _emit(kernel)
        func.return_([])
    result = block.arguments[0]  # IREE passes it after the operands.
    result.replace_all_uses_with(block.add_argument(result.type, ir.Location.unknown()))
    block.erase_argument(0)
    types = [argument.type for argument in block.arguments]
    entry.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    return kind, kernel
