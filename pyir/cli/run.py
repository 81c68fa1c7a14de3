"""`pyir run`."""

import argparse
from pathlib import Path

import numpy as np

from pyir import files
from pyir.cli import options as shared


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_execution(parser)
    shared.add_selection(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT.npz", help="save the results, not print them"
    )


def main(options: argparse.Namespace) -> None:
    inputs = shared.inputs(options)
    if shared.is_compiled(options):
        function = shared.loaded(options)
    else:
        program = shared.program(options, seeded=inputs)
        program.signature.bind((), inputs)  # A wrong argument should not wait for the compile.
        function = shared.compiled(program, options)
    results = list(
        zip(
            (spec.name for spec in function.outputs),
            map(np.asarray, function(**inputs, **shared.limit(options))),
            strict=True,
        )
    )
    if options.output:
        files.save(options.output, files.as_npz(results))
    for name, array in results:
        print(f"{name}: {array.dtype}{list(array.shape)}")
        if not options.output:
            print(np.array2string(array, separator=", ", threshold=100, max_line_width=100))
