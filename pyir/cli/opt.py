"""`pyir opt`."""

import argparse
import inspect
import re
import sys
from collections.abc import Iterator
from functools import partial, update_wrapper
from pathlib import Path

from pyir import files, loading, pipeline
from pyir.autodiff import differentiate
from pyir.errors import Error
from pyir.passes.places import assign_place
from pyir.program import Program

_SEPARATOR = "// -----"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", type=Path, help="a model, a .mlir file, or - for stdin"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.mlir")
    parser.add_argument(
        "--split-input-file",
        action="store_true",
        help=f"treat the parts between {_SEPARATOR} lines as separate programs",
    )
    parser.add_argument(
        "--print-ir-after-all", action="store_true", help="print the IR to stderr after each pass"
    )
    for title, passes in (
        ("passes, run in the order given", pipeline.TRANSFORMS),
        ("stages of lowering, each of which runs those above it first", pipeline.STAGES),
    ):
        group = parser.add_argument_group(title)
        for name, step in passes.items():
            summary = (inspect.getdoc(step) or "").partition("\n")[0]
            group.add_argument(
                f"--{name}", dest="passes", action="append_const", const=name, help=summary
            )
    parser.add_argument(
        "--grad",
        action="append",
        metavar="NAME",
        help="differentiate by this input or parameter: at --vjp, or else before all passes",
    )
    parser.add_argument("--device", default="cpu", help="the device for --assign-place")


def main(options: argparse.Namespace) -> None:
    names = options.passes or []
    if options.grad and "vjp" not in names:
        names = ["vjp", *names]
    configured: dict[str, pipeline.Pass] = {
        "vjp": update_wrapper(partial(differentiate, wrt=options.grad), differentiate),
        "assign-place": update_wrapper(partial(assign_place, device=options.device), assign_place),
    }
    passes: list[str | pipeline.Pass] = [configured.get(name, name) for name in names]

    texts, errors = [], []
    for source in _sources(options):
        try:
            after = _dump if options.print_ir_after_all else None
            texts.append(str(pipeline.run_passes(source(), *passes, after=after)))
        except Error as error:
            errors.append(str(error))
    text = f"{_SEPARATOR}\n".join(texts)
    if not options.output:
        sys.stdout.write(text)
    if errors:
        raise Error("\npyir: error: ".join(errors))
    if options.output:
        files.save(options.output, text.encode())


def _sources(options: argparse.Namespace) -> Iterator[partial[Program]]:
    is_stdin = str(options.file) == "-"
    file = options.file if is_stdin else loading.locate(options.file)
    if not is_stdin and file.suffix != ".mlir":
        yield partial(_model, file)
        return
    name = "<stdin>" if is_stdin else str(file)
    text = loading.decode(sys.stdin.buffer.read() if is_stdin else loading.content_of(file), name)
    lines = 0
    for part in re.split(f"(?m)^{_SEPARATOR}\r?$", text) if options.split_input_file else [text]:
        yield partial(loading.parse, "\n" * lines + part, name)
        lines += part.count("\n")


def _model(file: Path) -> Program:
    program = loading.read(file)
    loading.complete(program, file)
    return program


def _dump(name: str, program: Program) -> None:
    print(f"// -----// IR Dump After {name} //----- //\n{program}", file=sys.stderr)
