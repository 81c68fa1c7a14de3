"""`pyir inspect`."""

import argparse
import math
from collections.abc import Iterable
from pathlib import Path

import pyir
from pyir.cli import options as shared
from pyir.errors import ArgumentError, needing_packages
from pyir.runtime.signature import Signature

_MOST_PARAMETERS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser, " or .vmfb")
    parser.add_argument(
        "--all", action="store_true", help=f"list more than {_MOST_PARAMETERS} parameters"
    )
    parser.add_argument(
        "--graph", type=Path, metavar="OUT.svg", help="draw the program: .svg, .png, .pdf or .dot"
    )
    parser.add_argument(
        "--grad", action="append", metavar="NAME", help="show the program with this gradient"
    )


def main(options: argparse.Namespace) -> None:
    if shared.is_compiled(options):
        if options.graph:
            raise ArgumentError(f"{options.model}: a compiled file holds no ops to draw")
        from pyir.runtime.executable import read_manifest

        manifest = read_manifest(options.model)
        print(f"compiled for {manifest.target}")
        _show_signature(manifest.signature, options.all)
        return
    with needing_packages("inspecting a model"):
        from pyir.dialects_td.core.declaration import DECLARATIONS
        from pyir.formats import model_files
        from pyir.program import loading
    file = model_files.locate(options.model)
    program = loading.read(file)
    counts = _counts(program)
    unsupported = [(name, count) for name, count in counts if name not in DECLARATIONS]
    if not unsupported or options.grad:
        loading.complete(program, file)
    if options.grad:
        counts = _counts(program := pyir.vjp(program, options.grad))
    if options.graph:
        pyir.draw(program, options.graph)
    _show_signature(program.signature, options.all)
    _show_loops(program)
    for title, ops in (("ops", counts), ("unsupported ops", unsupported)):
        total = sum(count for _, count in ops)
        _section(f"{title}: {total or 'none'}", (f"{count:5} {name}" for name, count in ops))


def _counts(program: "pyir.Program") -> list[tuple[str, int]]:
    return sorted(program.op_counts().items(), key=lambda item: (-item[1], item[0]))


def _show_signature(signature: Signature, lists_all: bool) -> None:
    _section("inputs:", signature.inputs)
    _section("outputs:", signature.outputs)
    specs = signature.parameters
    size = sum(math.prod(n or 0 for n in spec.shape) * spec.dtype.itemsize for spec in specs)
    shown = specs if lists_all else specs[:_MOST_PARAMETERS]
    rest = [f"and {len(specs) - len(shown)} more, which --all lists"] if shown != specs else []
    _section(f"parameters: {len(specs)}, in {size:,} bytes", [*shown, *rest])


def _show_loops(program: "pyir.Program") -> None:
    from pyir.boundary import in_mlir
    from pyir.dialects_td.core import function, locations, structure

    with in_mlir():
        found = (
            x for x in structure.walk(function.body_of(program.module)) if x.name == "pd.while"
        )
        places = [locations.describe(locations.origin(x)) for x in found]
    _section(f"loops: {len(places) or 'none'}", (f"{x}: resident on the CPU" for x in places))


def _section(title: str, entries: Iterable[object]) -> None:
    print(title, *(f"  {entry}" for entry in entries), sep="\n")
