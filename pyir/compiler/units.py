"""Splits the functions of a CPU executable into units, which LLVM compiles side by side.

A function that may be inlined is copied into each unit that uses it, and so is a constant. Any
other function is defined in one unit, and the linker finds it there. The split depends on the code
alone, so the result is the same on any count of cores.
"""

import io
from collections.abc import Iterable, Iterator, Sequence

from iree.compiler import ir
from iree.compiler.dialects import func, llvm

from pyir.dialects_td.core import structure

# Sizes are counts of ops. LLVM would not inline a larger function, whose work hides the call.
LARGEST_INLINED = 250
# About ten times what it costs to start a unit.
UNIT_SIZE = 4000

_NO_INLINE = "llvm.no_inline"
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


class Unit:
    """Functions that become the object file `NAME.o`."""

    def __init__(self, name: str, target: ir.Attribute) -> None:
        self.name, self.file = name, f"{name}.o"
        output = f'link_embedded = false, link_static = true, static_library_output = "{self.file}"'
        static = str(target).replace("{", f"{{{output}, ", 1)
        self._module = ir.Module.parse(
            f"hal.executable private @{name} {{"
            f" hal.executable.variant @code target({static}) {{ builtin.module {{}} }} }}"
        )
        (variant,) = variants_of(self._module)
        self.body = _body_of(variant)
        self.size = 0
        self._defined: list[str] = []

    def define(self, function: ir.Operation, size: int) -> None:
        """Move a function here, for other units to call."""
        function.attributes[_NO_INLINE] = ir.UnitAttr.get()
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
    """Move what is worth it out of a variant, and return the units, the largest first.

    The variant links with those, and with the object `files`, which define what it only declares.
    """
    body = _body_of(variant)
    symbols = {_name_of(op): op for op in structure.operations(body)}
    private = {name: op for name, op in symbols.items() if _is_private_function(op)}
    declared = {name for name, op in private.items() if not len(op.regions[0].blocks)}
    sizes = {name: size_of(op) for name, op in private.items() if name not in declared}
    called = [
        name
        for name, size in sizes.items()
        if size > LARGEST_INLINED or _NO_INLINE in private[name].attributes
    ]
    for name in called:
        private[name].attributes[_NO_INLINE] = ir.UnitAttr.get()
    if not files and sum(sizes.values()) < UNIT_SIZE:
        called = []
    for name in sizes.keys() - called:
        private[name].attributes["llvm.linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")

    linked = declared.union(called)
    references = {name: _references(op) for name, op in symbols.items()}

    def add_what_is_used(block: ir.Block, names: Iterable[str]) -> None:
        """Give the functions `names`, which are in `block`, copies and declarations."""
        pending = list(names)
        present = set(pending)
        with ir.InsertionPoint(block):
            for user in pending:
                for name in references[user]:
                    if name in present:
                        continue
                    present.add(name)
                    if name in linked:
                        _declare(symbols[name])
                    else:
                        symbols[name].clone()
                        pending.append(name)

    units: list[Unit] = []
    for names in _batches(called, sizes):
        units.append(unit := Unit(f"unit_{len(files) + len(units)}", variant.attributes["target"]))
        for name in names:
            unit.define(symbols[name], sizes[name])
        add_what_is_used(unit.body, names)

    entries = [name for name, op in symbols.items() if op.name == "func.func"]
    entries = [name for name in entries if name not in private]
    add_what_is_used(body, entries)
    for name in symbols.keys() - called - set(entries):
        symbols[name].erase()
    if objects := [*files, *(unit.file for unit in units)]:
        listed = ", ".join(f'#hal.executable.object<{{path = "{file}"}}>' for file in objects)
        variant.attributes["objects"] = ir.Attribute.parse(f"[{listed}]")
        _export(body, _MATH_LIBRARY)
    return units


def _batches(names: Sequence[str], sizes: dict[str, int]) -> list[list[str]]:
    """Groups of about one size, but for a function that is larger than that by itself."""
    total = sum(min(sizes[name], UNIT_SIZE) for name in names)
    batches: list[list[str]] = [[] for _ in range(-(-total // UNIT_SIZE))]
    loads = [0] * len(batches)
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


def _references(symbol: ir.Operation) -> list[str]:
    found: dict[str, None] = {}
    for kind, field in _REFERENCES.items():

        def visit(user: ir.Operation, field: str = field) -> ir.WalkResult:
            found[user.attributes[field].value] = None
            return ir.WalkResult.ADVANCE

        symbol.walk(visit, op_class=kind)
    return list(found)


def _declare(function: ir.Operation) -> None:
    type = function.attributes["function_type"].value
    declaration = func.FuncOp(_name_of(function), type, visibility="private")
    for mark in ("hal.import.static", "llvm.dso_local"):  # The linker supplies it, not the runtime.
        declaration.attributes[mark] = ir.UnitAttr.get()


def _export(body: ir.Block, names: Iterable[str]) -> None:
    """IREE makes every function local to its object file, but the assembler has the last word."""
    lines = [ir.StringAttr.get(f".globl {name}\n.hidden {name}") for name in names]
    body.owner.attributes["llvm.module_asm"] = ir.ArrayAttr.get(lines)
