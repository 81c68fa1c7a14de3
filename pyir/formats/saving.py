"""Saving a program so that `load`, and for a `.json` file Paddle too, can read it."""

import os
from pathlib import Path

from pyir import files
from pyir.boundary import in_mlir
from pyir.dialects_td.core import verifier
from pyir.errors import ArgumentError
from pyir.formats.model_files import weights_for
from pyir.formats.paddle import weights, writer
from pyir.program import Program


def save(program: Program, path: str | os.PathLike[str]) -> None:
    file = Path(path)
    suffix = files.suffix_of(file)
    if suffix not in (".json", ".mlir", ".mlirbc"):
        raise ArgumentError(f"{file}: the name must end in .json, .mlir or .mlirbc")
    with in_mlir(file):
        verifier.verify(program.module)
        if suffix == ".json":
            program = program.copy()
            content = writer.write(program.module)
        else:
            content = str(program).encode() if suffix == ".mlir" else program.bytecode()
    weights_file = weights_for(file, None)
    # IR may go without weights, but not beside those of another program.
    is_bare = suffix != ".json" and not program.parameters and not weights_file.exists()
    arrays = {} if is_bare else program.weights()
    contents = {weights_file: weights.encode(arrays.values())} if arrays else {}
    files.save_together(contents | {file: content})
