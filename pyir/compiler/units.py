"""Splits the functions of a CPU executable into units, which LLVM compiles side by side.

A function that may be inlined is copied into each unit that uses it, and so is a constant. Any
other function is defined in one unit, and the linker finds it there. The split depends on the code
alone, so the result is the same on any count of cores.
"""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from iree.compiler import ir
from iree.compiler.dialects import func, llvm, scf

from pyir.dialects_td.core import structure
from pyir.lowering.backends.resident.pointers import RARELY_RUNS, never_inline

# Sizes are counts of ops. LLVM would not inline a larger function, whose work hides the call.
LARGEST_INLINED = 150
# About ten times what it costs to start a unit.
UNIT_SIZE = 4000
# LLVM's analysis of a loop visits the branches before it, at about 1 us for an op of the caller.
_MOST_AROUND_A_LOOP = 50_000
_MANY_CALLS = 300

_REFERENCES = {func.CallOp: "callee", func.ConstantOp: "value", llvm.AddressOfOp: "global_name"}
# What LLVM's back end may call. IREE adds this part of musl to an executable, but not to a unit.
_MATH_LIBRARY = (
    *("ceilf", "exp", "expf", "floor", "floorf", "fmaf", "fmodf", "frexpf"),
    *("ldexpf", "log", "powf", "rintf", "round", "roundf", "scalbnf"),
)


def size_of(operation: ir.Operation) -> int:
    count = 0

    def visit(_: ir.Operation) -> ir.WalkResult:
        nonlocal count
        count += 1
        return ir.WalkResult.ADVANCE

    operation.walk(visit)
    return count


def drop_body(function: ir.Operation) -> None:
    """Leave a declaration."""
    discarded = ir.Operation.create("scf.execute_region", regions=1, ip=False)
    for block in structure.blocks(function):
        block.append_to(discarded.regions[0])
    discarded.erase()
    function.attributes["sym_visibility"] = ir.StringAttr.get("private")


class Unit:
    """Functions that become one object file."""

    def __init__(self, number: int, target: ir.Attribute, is_optimised: bool = True) -> None:
        self.name, self.file = f"unit_{number}", f"unit_{number}.o"
        self.is_optimised = is_optimised
        output = f'link_embedded = false, link_static = true, static_library_output = "{self.file}"'
        static = str(target).replace("{", f"{{{output}, ", 1)
        self._module = ir.Module.parse(
            f"hal.executable private @{self.name} {{"
            f" hal.executable.variant @code target({static}) {{ builtin.module {{}} }} }}"
        )
        (variant,) = variants_of(self._module)
        self.body = _body_of(variant)
        self.size = 0
        self._defined: list[str] = []

    def define(self, function: ir.Operation, size: int) -> None:
        """Move a function here, for other units to call."""
        if not self.is_optimised:
            function.attributes["llvm.optimize_none"] = ir.UnitAttr.get()
        self.body.append(function)
        self._defined.append(_name_of(function))
        self.size += size

    def bytecode(self) -> bytes:
        _export(self.body, self._defined)
        self._module.operation.write_bytecode(stream := io.BytesIO())
        return stream.getvalue()


def variants_of(module: ir.Module) -> Iterator[ir.Operation]:
    for executable in structure.operations(module.body):
        if executable.name == "hal.executable":
            inner = structure.operations(*structure.blocks(executable))
            yield from (op for op in inner if op.name == "hal.executable.variant")


def has_calls(variant: ir.Operation) -> bool:
    """Whether the variant has more functions than its entry points."""
    return any(map(_is_private_function, structure.operations(_body_of(variant))))


def split(variant: ir.Operation, files: Sequence[str]) -> list[Unit]:
    """Move what is worth it out of a variant, and return the units.

    The variant links with those, and with the object `files`, which define what it only declares.
    """
    body = _body_of(variant)
    graph = _CallGraph(body)
    units: list[Unit] = []

    def add_unit(names: list[str], is_optimised: bool) -> None:
        unit = Unit(len(files) + len(units), variant.attributes["target"], is_optimised)
        for name in names:
            unit.define(graph.symbols[name], graph.sizes[name])
        graph.add_what_is_used(unit.body, names, graph.called if is_optimised else graph.sizes)
        units.append(unit)

    moved = list(graph.called) if files or graph.size(graph.sizes) >= UNIT_SIZE // 2 else []
    plain = [name for name in moved if graph.gains_nothing(name)]
    if graph.size(plain) < UNIT_SIZE // 4:
        plain = []
    else:
        add_unit(plain, False)
        moved = list(dict.fromkeys([*moved, *graph.callees(plain)]))
    for names in _batches([name for name in moved if name not in plain], graph.sizes):
        add_unit(names, True)

    graph.add_what_is_used(body, graph.entries, moved)
    for name in graph.symbols.keys() - {*moved, *graph.entries}:
        graph.symbols[name].erase()
    if objects := [*files, *(unit.file for unit in units)]:
        listed = ", ".join(f'#hal.executable.object<{{path = "{file}"}}>' for file in objects)
        variant.attributes["objects"] = ir.Attribute.parse(f"[{listed}]")
        _export(body, _MATH_LIBRARY)
    return units


class _CallGraph:
    """The symbols of a module, and how often each uses each other."""

    def __init__(self, body: ir.Block) -> None:
        self.symbols = {_name_of(op): op for op in structure.operations(body)}
        functions = {name: op for name, op in self.symbols.items() if op.name == "func.func"}
        private = {name: op for name, op in functions.items() if _is_private_function(op)}
        self.entries = [name for name in functions if name not in private]
        self._declared = {name for name, op in private.items() if not len(op.regions[0].blocks)}
        self.sizes = {x: size_of(private[x]) for x in private if x not in self._declared}
        self._uses = {name: _references(op) for name, op in self.symbols.items()}
        around: Counter[str] = Counter()  # The size of the caller, for each call.
        for caller, size in self.sizes.items():
            around.update({name: count * size for name, count in self._uses[caller].items()})
        for name, size in self.sizes.items():
            is_costly = around[name] > _MOST_AROUND_A_LOOP and _has_loop(private[name])
            if size > LARGEST_INLINED or is_costly:
                never_inline(private[name])
        # The functions that are not inlined.
        self.called = [name for name in self.sizes if "llvm.no_inline" in private[name].attributes]

    def size(self, names: Iterable[str]) -> int:
        return sum(self.sizes[name] for name in names)

    def callees(self, names: Iterable[str]) -> list[str]:
        return [x for name in names for x in self._uses[name] if x in self.sizes]

    def gains_nothing(self, name: str) -> bool:
        """From optimisation: it has no loop, and it rarely runs or is a long row of calls."""
        function, uses = self.symbols[name], self._uses[name]
        calls = sum(uses[x] for x in (*self.called, *self._declared))
        only_calls = calls >= _MANY_CALLS and calls >= 0.9 * uses.total()
        return (only_calls or RARELY_RUNS in function.attributes) and not _has_loop(function)

    def add_what_is_used(self, block: ir.Block, names: list[str], linked: Iterable[str]) -> None:
        """Give the functions `names` in `block` declarations of the `linked`, and other copies."""
        pending, present, linked = list(names), set(names), self._declared.union(linked)
        internal = ir.Attribute.parse("#llvm.linkage<internal>")
        with ir.InsertionPoint(block):
            for user in pending:
                for name in [name for name in self._uses[user] if name not in present]:
                    present.add(name)
                    if name in linked:
                        _declare(self.symbols[name])
                        continue
                    copy = self.symbols[name].clone()
                    if name in self.sizes:
                        copy.attributes["llvm.linkage"] = internal
                    pending.append(name)


def _batches(names: Sequence[str], sizes: dict[str, int]) -> list[list[str]]:
    """Groups of about one size, but for a function that is larger than that by itself."""
    total = sum(min(sizes[name], UNIT_SIZE) for name in names)
    count = min(max(-(-total // UNIT_SIZE), 2), len(names))
    batches: list[list[str]] = [[] for _ in range(count)]
    loads = [0] * count
    for name in sorted(names, key=lambda name: -sizes[name]):
        lightest = loads.index(min(loads))
        batches[lightest].append(name)
        loads[lightest] += sizes[name]
    return batches


def _body_of(variant: ir.Operation) -> ir.Block:
    inner = structure.operations(*structure.blocks(variant))
    return next(op for op in inner if op.name == "builtin.module").regions[0].blocks[0]


def _name_of(symbol: ir.Operation) -> str:
    return symbol.attributes["sym_name"].value


def _is_private_function(symbol: ir.Operation) -> bool:
    visibility = symbol.attributes.get("sym_visibility")
    return symbol.name == "func.func" and visibility is not None and visibility.value == "private"


def _find(root: ir.Operation, kind: type[ir.OpView]) -> list[ir.Operation]:
    """The ops of a kind in `root`. MLIR's own walk is many times as fast as one in Python."""
    found = []

    def visit(operation: ir.Operation) -> ir.WalkResult:
        found.append(operation)
        return ir.WalkResult.ADVANCE

    root.walk(visit, op_class=kind)
    return found


def _references(symbol: ir.Operation) -> Counter[str]:
    users = ((user, field) for kind, field in _REFERENCES.items() for user in _find(symbol, kind))
    return Counter(user.attributes[field].value for user, field in users)


def _has_loop(function: ir.Operation) -> bool:
    seen = set()
    for block in function.regions[0].blocks:
        seen.add(block)
        if not seen.isdisjoint(block.successors):
            return True
    return any(_find(function, kind) for kind in (scf.ForOp, scf.WhileOp))


def _declare(function: ir.Operation) -> None:
    type = function.attributes["function_type"].value
    declaration = func.FuncOp(_name_of(function), type, visibility="private")
    for mark in ("hal.import.static", "llvm.dso_local"):  # The linker supplies it, not the runtime.
        declaration.attributes[mark] = ir.UnitAttr.get()


def _export(body: ir.Block, names: Iterable[str]) -> None:
    """IREE makes every function local to its object file, but the assembler has the last word."""
    lines = [ir.StringAttr.get(f".globl {name}\n.hidden {name}") for name in names]
    body.owner.attributes["llvm.module_asm"] = ir.ArrayAttr.get(lines)
