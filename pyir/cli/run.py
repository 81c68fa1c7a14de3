"""`pyir run`."""

import argparse
import io
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

import pyir
from pyir import files
from pyir.cli import options as shared
from pyir.runtime.signature import Array


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_execution(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT.npz", help="save the results, not print them"
    )


def main(options: argparse.Namespace) -> None:
    inputs = shared.inputs(options)
    if shared.is_compiled(options):
        function = pyir.load_compiled(options.model, options.threads, options.seed)
    else:
        program = shared.program(options, seeded=inputs)
        program.signature.bind((), inputs)  # A wrong argument should not wait for the compile.
        function = shared.compiled(program, options)
    results = list(zip((spec.name for spec in function.outputs), function(**inputs), strict=True))
    if options.output:
        files.save(options.output, _as_npz(results))
    for name, array in results:
        print(f"{name}: {array.dtype}{list(array.shape)}")
        if not options.output:
            print(np.array2string(array, separator=", ", threshold=100, max_line_width=100))


def _as_npz(results: list[tuple[str, Array]]) -> bytes:
    """`numpy.savez` cannot take every name, nor two outputs that share one."""
    content, seen = io.BytesIO(), Counter[str]()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in results:
            seen[name] += 1
            entry = name if seen[name] == 1 else f"{name} ({seen[name]})"
            with archive.open(f"{entry}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array)
    return content.getvalue()
