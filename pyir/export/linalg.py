"""A program as a self-contained module in MLIR's upstream dialects."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from iree.compiler import ir

from pyir import files
from pyir.boundary import in_mlir
from pyir.compiler.passes import After, run_steps
from pyir.compiler.pipeline import Export, pipeline
from pyir.dialects_td.core.declaration import declaration_of
from pyir.errors import ArgumentError
from pyir.formats import numpy_files
from pyir.lowering.export.interface import Placement
from pyir.program import Program
from pyir.runtime.signature import Array


class LinalgModule:
    """`weights` holds the arrays that `@main` takes after the program's inputs, in order."""

    def __init__(self, lowered: Program, weights: dict[str, Array]) -> None:
        self._lowered = lowered
        self.module = lowered.module
        self.weights = weights

    def text(self, locations: bool = True) -> str:
        with in_mlir():
            return self.module.operation.get_asm(enable_debug_info=locations)

    def bytecode(self) -> bytes:
        return self._lowered.bytecode()

    def save(self, path: str | os.PathLike[str], bytecode: bool = False) -> None:
        """A `.mlirbc` file always gets bytecode. External weights go into a `.npz` beside it."""
        file = Path(path)
        suffix = files.suffix_of(file)
        if self.weights and suffix == ".npz":
            raise ArgumentError(f"{file}: the weights need this name; use .mlir for the module")
        content = self.bytecode() if bytecode or suffix == ".mlirbc" else self.text().encode()
        if self.weights:
            archive = numpy_files.as_npz(self.weights.items())
            files.save_together({files.named(file.with_suffix(""), ".npz"): archive, file: content})
        else:
            files.save(file, content)

    def __str__(self) -> str:
        return self.text()


def to_linalg(
    program: Program, *, keep: Iterable[str] | str = (), weights: Placement = "inline"
) -> LinalgModule:
    """Export to a self-contained module in upstream dialects, with growable tensors for stacks.

    The ops named in `keep` stay whole, as `pd` ops. The names `math` and `scf` there keep the ops
    of those dialects as they are, although stock IREE gets some of them wrong. `weights` become
    constants (`inline`), trailing arguments (`external`), or constants without contents (`elide`).
    """
    return export(program, keep, weights)


def export(
    program: Program, keep: Iterable[str] | str, weights: Placement, after: After | None = None
) -> LinalgModule:
    if weights not in get_args(Placement):
        raise ArgumentError(f"weights must be inline, external or elide, not {weights!r}")
    arrays = {} if weights == "elide" else program.weights()
    names = {keep} if isinstance(keep, str) else set(keep)
    with in_mlir():
        kept = frozenset(map(declaration_of, names - {"math", "scf"}))
        options = Export(kept, "math" not in names, "scf" not in names, weights, program.signature)
        lowered = run_steps(program, pipeline(options, arrays), after)
        arguments = ir.SymbolTable(lowered.module.operation)["main"].attributes["arg_attrs"]
        external = [x["ml_program.identifier"].value for x in arguments][len(program.inputs) :]
    return LinalgModule(lowered, {name: arrays[name] for name in external})
