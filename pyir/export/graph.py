"""Pictures of programs, drawn by Graphviz."""

import html
import itertools
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from iree.compiler import ir

from pyir import files
from pyir.boundary import in_mlir
from pyir.dialects_td.core import attributes, function, structure
from pyir.dialects_td.core.declaration import ALIAS, DECLARATIONS
from pyir.dialects_td.primitives.builtin import CombineOp, ParameterOp
from pyir.dialects_td.primitives.control_flow import IfOp, YieldOp
from pyir.dialects_td.primitives.stacks import StackCreateOp, TuplePopOp, TuplePushOp
from pyir.errors import ArgumentError, Error
from pyir.program import Program

_FORMATS = (".svg", ".png", ".pdf", ".dot")
_CONSTANTS = ("pd.full", "pd.full_int_array", "pd.assign_value")
_LONGEST_NOTE = 40
_PORT, _FLOW, _PLAIN, _STACK, _SAVED = "#d5ecd4", "#d6e4f5", "#f4f4f4", "#fde3c4", "#d9480f"


def draw(program: Program, path: str | os.PathLike[str]) -> None:
    """Regions are clusters, edges carry types, and what a backward pass saves is orange.

    The suffix picks the format. All but `.dot` need Graphviz.
    """
    file = Path(path)
    suffix = files.suffix_of(file)
    if suffix not in _FORMATS:
        raise ArgumentError(f"{file}: the name must end in {', '.join(_FORMATS)}")
    with in_mlir():
        content = _Graph(program.module).source().encode()
    files.save(file, content if suffix == ".dot" else _render(content, file))


def _render(source: bytes, file: Path) -> bytes:
    command = ["dot", f"-T{files.suffix_of(file)[1:]}"]
    try:
        done = subprocess.run(command, input=source, capture_output=True)
    except OSError:
        raise Error(f"{file}: drawing needs Graphviz's `dot`; a .dot file does not") from None
    if done.returncode:
        raise Error(f"{file}: Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _escaped(text: str) -> str:
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return html.escape(printable).replace("\\", "\\\\").replace("]", "&#93;")


def _short(type: ir.Type) -> str:
    if isinstance(type, ir.RankedTensorType):
        return f"{type.element_type}[{', '.join('?' if n < 0 else str(n) for n in type.shape)}]"
    return str(type).replace("tensor", "").removeprefix("!pd.")


class _Graph:
    """Weights and constants are notes in the ops that use them, and vectors are only edges."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.numbers = itertools.count()
        self.nodes: list[str] = []
        self.edges: list[str] = []
        self.sources: dict[ir.Value, str] = {}
        self.notes: dict[ir.Value, str] = {}
        self.pushes: dict[ir.Value, list[str]] = {}

    def source(self) -> str:
        body = function.body_of(self.module)
        for name, value in zip(function.input_names(self.module), body.arguments, strict=True):
            self.sources[value] = self._node(name, [], _PORT)
        for operation in structure.operations(body)[:-1]:
            self._operation(operation)
        outputs = zip(function.output_names(self.module), structure.yielded(body), strict=True)
        for name, value in outputs:
            self._node(name, [value], _PORT)
        font = 'fontname="Helvetica"'
        style = [
            f"graph [{font} fontsize=12 labeljust=l ranksep=0.25 nslimit=8 mclimit=0.5]",
            f'node [{font} fontsize=11 shape=box style="rounded,filled" height=0.3 color=gray55]',
            f"edge [{font} fontsize=9 arrowsize=0.6 color=gray40 fontcolor=gray30]",
        ]
        return "\n".join(["digraph program {", *style, *self.nodes, *self.edges, "}", ""])

    def _node(self, title: str, operands: Sequence[ir.Value], fill: str, edge: str = "") -> str:
        node, operands = f"n{next(self.numbers)}", list(_unpacked(operands))
        notes = (_escaped(self.notes[x]) for x in operands if x in self.notes)
        small = "".join(f'<br/><font point-size="8">{note}</font>' for note in notes)
        self.nodes.append(f'{node} [label=<{_escaped(title)} {small}> fillcolor="{fill}"]')
        for value in dict.fromkeys(x for x in operands if x in self.sources):
            label = _escaped((" saved " if edge else " ") + _short(value.type))
            self.edges.append(f"{self.sources[value]} -> {node} [label=<{label}> {edge}]")
        return node

    @contextmanager
    def _cluster(self, title: str) -> Iterator[None]:
        style = 'style="rounded,filled" color=steelblue fillcolor="#4682b410"'
        self.nodes += [f"subgraph cluster_{next(self.numbers)} {{", f'label="{title}" {style}']
        yield
        self.nodes.append("}")

    def _operation(self, op: ir.Operation) -> str | None:
        operands, title = list(op.operands), op.name.removeprefix("pd.")
        if op.name in (ParameterOp.op_name, *_CONSTANTS):
            self.notes[op.result] = _note(op)
            return None
        if op.name in (CombineOp.op_name, StackCreateOp.op_name):
            return None
        if len(op.regions):
            node = self._regions(op, title)
        elif op.name == TuplePushOp.op_name:
            node = self._node("push", operands, _STACK, f'color="{_SAVED}" fontcolor="{_SAVED}"')
            self.pushes.setdefault(operands[0].owner.results[0], []).append(node)
        elif op.name == TuplePopOp.op_name:
            node = self._node("pop", operands, _STACK)
            for push in self.pushes.get(operands[0].owner.results[0], ()):
                self.edges.append(f'{push} -> {node} [style=dashed penwidth=2 color="{_SAVED}"]')
        elif op.name == YieldOp.op_name:
            node = self._node("yield", operands, _FLOW)
        else:
            alias = f"{op.attributes[ALIAS].value} = " if ALIAS in op.attributes else ""
            node = self._node(
                alias + title, operands, _PLAIN if op.name in DECLARATIONS else "pink"
            )
        self.sources.update(dict.fromkeys(op.results, node))
        return node

    def _regions(self, op: ir.Operation, title: str) -> str:
        """Return the node from which the results leave."""
        with self._cluster(title):
            head = self._node(title, list(op.operands), _FLOW)
            blocks = structure.blocks(op)
            if len(blocks) == 1:
                return self._block(blocks[0], head)[-1]
            names = ("then", "else") if op.name == IfOp.op_name else ("forward", "backward")
            branches = []
            for name, block in zip(names, blocks, strict=False):
                with self._cluster(name):
                    branches.append(self._block(block, head))
            join = self._node(f"end {title}", [], _FLOW)
            for nodes in branches:
                self.edges += [f"{head} -> {nodes[0]} [style=dotted]", f"{nodes[-1]} -> {join}"]
            return join

    def _block(self, block: ir.Block, head: str) -> list[str]:
        self.sources.update(dict.fromkeys(block.arguments, head))
        return list(filter(None, map(self._operation, structure.operations(block)))) or [head]


def _unpacked(operands: Sequence[ir.Value]) -> Iterator[ir.Value]:
    for value in operands:
        source = structure.producer(value)
        yield from source.operands if source and source.name == CombineOp.op_name else [value]


def _note(op: ir.Operation) -> str:
    if op.name == ParameterOp.op_name:
        return f"{op.opview.parameter_name}: {_short(op.result.type)}"
    found = attributes.from_mlir(op.attributes["value" if "value" in op.attributes else "values"])
    text = f"[{', '.join(f'{x:g}' for x in found[:12])}]" if type(found) is tuple else f"{found:g}"
    return text if len(text) <= _LONGEST_NOTE else f"a constant {_short(op.result.type)}"
