"""`pyir opt`."""

import argparse
import inspect
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, get_args

from pyir import files
from pyir.cli import diagnostics, pass_pipeline
from pyir.cli import options as shared
from pyir.compiler import passes
from pyir.compiler.options import Options, target_for
from pyir.compiler.pipeline import Pass
from pyir.errors import ArgumentError, Error, ProgramError
from pyir.export.linalg import LinalgModule, export, to_linalg
from pyir.formats import model_files
from pyir.lowering.export.interface import Placement
from pyir.program import Program, loading
from pyir.runtime.targets import TARGETS

_SEPARATOR = "// -----"
_EXPORT = "to-linalg"
_DERIVATIVES = ("vjp", "add-gradient-ops")  # The passes that take --grad.
_SWITCHES = {
    "split-input-file": f"treat the parts between {_SEPARATOR} lines as separate programs",
    "verify-diagnostics": "succeed only if the errors are those of the expected-error comments",
    "emit-bytecode": "write bytecode, as a name that ends in .mlirbc also does",
    "print-ir-after-all": "print the IR to stderr after each pass",
    "print-debuginfo": f"print locations, as --{_EXPORT} always does",
    "timing": "print the time of each pass to stderr",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", type=Path, help="a model, a .mlir file, or - for stdin"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .json name saves a model for Paddle"
    )
    for name, summary in _SWITCHES.items():
        alias = [f"--mlir-{name}"] if name.startswith(("print", "timing")) else []
        parser.add_argument(f"--{name}", *alias, action="store_true", help=summary)
    parser.add_argument(
        "--pass-pipeline",
        metavar="PIPELINE",
        help="the passes in MLIR's notation, as in 'builtin.module(vjp{wrt=x,w},cse)'",
    )
    shared.add_selection(parser)
    parser.add_argument(
        "--grad",
        action="append",
        metavar="NAME",
        help="differentiate by this input or parameter: at --vjp, or else before all passes",
    )
    parser.add_argument("--device", default="cpu", help="the device for --assign-place")
    transforms = {k: _summary(x) for k, x in (passes.TRANSFORMS | passes.PLUGINS).items()}
    _add_passes(parser, "passes, run in the order given", transforms)
    group = _add_passes(parser, "the export, which comes last", {_EXPORT: _summary(to_linalg)})
    group.add_argument("--keep", action="append", metavar="OP,OP", help="leave these ops whole")
    group.add_argument(
        "--weights",
        choices=get_args(Placement),
        help="as constants (the default), as arguments with values in OUT.npz, or left out",
    )
    title = "a compile, which runs to its end or to the stage given"
    shared.add_target(_add_passes(parser, title, passes.STAGES))


def _summary(run: Callable[..., Any]) -> str:
    return (inspect.getdoc(run) or "").partition("\n")[0].replace("%", "%%")


def _add_passes(parser: argparse.ArgumentParser, title: str, summaries: dict[str, str]) -> Any:
    group = parser.add_argument_group(title)
    for name, summary in summaries.items():
        try:
            group.add_argument(
                f"--{name}", dest="passes", action="append_const", const=name, help=summary
            )
        except argparse.ArgumentError:
            raise ArgumentError(f"a pass cannot be named {name}, which is an option") from None
    return group


def main(options: argparse.Namespace) -> None:
    if str(options.output) == "-":
        options.output = None
    job, results, errors = _Job(options), [], []
    for name, text, read in _sources(options):
        failure = None
        try:
            results.append(job.run(read))
        except Error as error:
            failure = error
        try:
            if options.verify_diagnostics:
                diagnostics.verify(text, name, failure)
            elif failure:
                raise failure
        except Error as error:
            errors.append(str(error))
    if not (errors and options.output):
        _write(results, options)
    if options.timing:
        job.report()
    if errors:
        raise Error("\npyir: error: ".join(errors))


class _Job:
    """The passes that the options ask for, and the time that each has taken."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.seconds: dict[str, float] = defaultdict(float)
        self.since = time.perf_counter()
        if options.passes and options.pass_pipeline:
            raise ArgumentError("give passes either as flags or in --pass-pipeline, not both")
        steps = list(pass_pipeline.parse(options.pass_pipeline or ""))
        steps += ((name, {}) for name in options.passes or ())
        if options.grad and dict(steps).keys().isdisjoint(_DERIVATIVES):
            steps.insert(0, ("vjp", {}))
        names = [name for name, _ in steps]
        asks_for_compile = any(
            (options.target, options.precision, options.no_resident, options.check_nan)
        )
        if asks_for_compile and _EXPORT in names:
            raise ArgumentError(f"--{_EXPORT} takes no target, and no option of a compile")
        if asks_for_compile and not passes.STAGES.keys() & names:
            steps.append((passes.LAST_STAGE, {}))
        self.export: dict[str, Any] | None = None
        if _EXPORT in names:
            if (position := names.index(_EXPORT)) < len(names) - 1:
                raise ProgramError(f"the pass {names[position + 1]} cannot follow {_EXPORT}")
            if stages := [name for name in names if name in passes.STAGES]:
                raise ProgramError(f"the pass {_EXPORT} cannot follow {stages[-1]}")
            keep = [name for text in options.keep or () for name in text.split(",")]
            self.export = {"keep": keep, "weights": options.weights or "inline"}
            self.export |= pass_pipeline.arguments_for(_EXPORT, to_linalg, steps.pop()[1])
            if self.export["weights"] == "external" and not options.output:
                raise ArgumentError("external weights go beside the module, so they need -o")
        elif options.keep or options.weights:
            raise ArgumentError(f"--keep and --weights need --{_EXPORT}")
        self.steps = passes.steps_for((self._configured(*x) for x in steps), self._compilation())

    def _compilation(self) -> Options:
        options = self.options
        target = TARGETS[options.target] if options.target else passes.default_target()
        target = target_for(target.device, target.name, options.precision or "f32")
        return Options(target, not options.no_resident, options.check_nan)

    def _configured(self, name: str, settings: dict[str, str]) -> str | Pass:
        run = (passes.TRANSFORMS | passes.PLUGINS).get(name)
        flags = {name: {"wrt": self.options.grad} for name in _DERIVATIVES}
        flags["assign-place"] = {"device": self.options.device}
        if settings and name in passes.STAGES:
            raise ArgumentError(f"the pass {name} has no option {min(settings)!r}; it has none")
        if run is None or not (settings or name in flags):
            return name
        configured: Any = partial(
            run, **flags.get(name, {}) | pass_pipeline.arguments_for(name, run, settings)
        )
        configured.__name__ = name
        return configured

    def run(self, read: Callable[[bool], Program]) -> Program | LinalgModule:
        is_saved = self.options.output and files.suffix_of(self.options.output) == ".json"
        needs_weights = bool(is_saved or (self.export and self.export["weights"] != "elide"))
        self.since = time.perf_counter()
        program = shared.selected(read(needs_weights), self.options)
        self._lap("read")
        program = passes.run_steps(program, self.steps, self._after)
        if self.export is None:
            return program
        return export(program, **self.export, after=self._after)

    def _lap(self, name: str) -> None:
        self.seconds[name] += time.perf_counter() - self.since
        self.since = time.perf_counter()

    def _after(self, name: str, result: Program) -> None:
        self._lap(name)
        if self.options.print_ir_after_all:
            text = result.text(self.options.print_debuginfo)
            print(f"{_SEPARATOR}// IR Dump After {name} //----- //\n{text}", file=sys.stderr)
            self.since = time.perf_counter()

    def report(self) -> None:
        total = sum(self.seconds.values())
        print("Execution time report\n  ----Wall Time----  ----Name----", file=sys.stderr)
        for name, seconds in [*self.seconds.items(), ("Total", total)]:
            print(f"  {seconds:8.4f} ({seconds / (total or 1):6.1%})  {name}", file=sys.stderr)


def _sources(options: argparse.Namespace) -> Iterator[tuple[str, str, Callable[[bool], Program]]]:
    """For each program: a name, its text, and a function that reads it, with weights if asked."""
    is_stdin = str(options.file) == "-"
    file = options.file if is_stdin else model_files.locate(options.file)
    name, text = "<stdin>" if is_stdin else str(file), ""
    if is_stdin or model_files.is_mlir(file):
        text = loading.decode(
            sys.stdin.buffer.read() if is_stdin else model_files.content_of(file), name
        )
    if not is_stdin and not (text and options.split_input_file):
        yield name, text, lambda has_weights: loading.load(file) if has_weights else _bare(file)
        return
    lines = 0
    for part in re.split(f"(?m)^{_SEPARATOR}\r?$", text) if options.split_input_file else [text]:
        placed = "\n" * lines + part
        yield name, placed, partial(lambda source, _: loading.parse(source, name), placed)
        lines += part.count("\n")


def _bare(file: Path) -> Program:
    program = loading.read(file)
    if not model_files.is_mlir(file):
        loading.complete(program, file)
    return program


def _write(results: list[Program | LinalgModule], options: argparse.Namespace) -> None:
    output, suffix = options.output, options.output and files.suffix_of(options.output)
    is_binary = options.emit_bytecode or suffix == ".mlirbc"
    match results:
        case [LinalgModule() as exported] if output and suffix != ".json":
            return exported.save(output, is_binary)
        case [Program() as program] if suffix == ".json":
            return program.save(output)
        case [result] if is_binary:
            content = result.bytecode()
        case _ if suffix == ".json" or (is_binary and results):
            raise ArgumentError(
                "bytecode holds one module, and a .json file one that is not lowered"
            )
        case _:
            texts = (
                x.text(options.print_debuginfo or isinstance(x, LinalgModule)) for x in results
            )
            content = f"{_SEPARATOR}\n".join(texts).encode()
    if output:
        files.save(output, content)
    else:
        sys.stdout.buffer.write(content)
