"""`pyir run`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import pyir
from pyir import files
from pyir.cli import options as shared
from pyir.errors import needing_packages
from pyir.formats import numpy_files


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_execution(parser)
    shared.add_selection(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT.npz", help="save the results, not print them"
    )


def _executable(options: argparse.Namespace, inputs: dict[str, Any]) -> "pyir.Executable":
    if shared.is_compiled(options):
        return shared.loaded(options)
    with needing_packages("running a model that is not compiled"):
        from pyir.compiler import is_cached

    is_as_saved = not (options.grad or options.pinned or options.outputs)
    if is_as_saved and is_cached(options.model, **shared.code_options(options)):
        return shared.compiled(options.model, options)
    program = shared.program(options, seeded=inputs)
    # A wrong argument should not wait for the compile.
    program.signature.bind((), shared.typed(inputs, program.signature))
    return shared.compiled(options.model if is_as_saved else program, options)


def main(options: argparse.Namespace) -> None:
    inputs = shared.inputs(options)
    function = _executable(options, inputs)
    inputs = shared.typed(inputs, function.signature)
    results = list(
        zip(
            (spec.name for spec in function.outputs),
            map(np.asarray, function(**inputs, **shared.limit(options))),
            strict=True,
        )
    )
    if options.output:
        files.save(options.output, numpy_files.as_npz(results))
    for name, array in results:
        print(f"{name}: {array.dtype}{list(array.shape)}")
        if not options.output:
            print(np.array2string(array, separator=", ", threshold=100, max_line_width=100))
