"""A program as a self-contained module in MLIR's upstream dialects."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import numpy as np
from iree.compiler.passmanager import PassManager

from pyir import files
from pyir.boundary import in_mlir
from pyir.dialects_td.core import verifier
from pyir.dialects_td.core.registry import declaration_of
from pyir.errors import ArgumentError
from pyir.formats import numpy_files
from pyir.lowering.core.checks import drop_numbers
from pyir.lowering.export.growable import RANDOM_COUNTER, use_growable_tensors
from pyir.lowering.export.interface import Placement, finish_interface
from pyir.lowering.export.long_sums import widen_long_sums
from pyir.lowering.export.named_ops import ExportBuilder, rewrite_primitives
from pyir.lowering.export.stock_iree.control_flow import adapt_control_flow
from pyir.lowering.export.stock_iree.fusion import separate_crossed_reads
from pyir.lowering.export.stock_iree.opaque import Opaque
from pyir.lowering.export.stock_iree.tensor_ops import adapt_tensor_ops
from pyir.lowering.linalg.conversion import lower_to_linalg
from pyir.lowering.math.elementary import expand_math
from pyir.program import Program
from pyir.runtime.signature import Array
from pyir.transforms.cleanup import canonicalize
from pyir.transforms.decompose import decompose
from pyir.transforms.layout import sink_transposes
from pyir.transforms.wide_sums import widen_sums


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
    if weights not in get_args(Placement):
        raise ArgumentError(f"weights must be inline, external or elide, not {weights!r}")
    arrays = {} if weights == "elide" else program.weights()
    lowered = program.copy()
    with in_mlir():
        names = {keep} if isinstance(keep, str) else set(keep)
        kept = set(map(declaration_of, names - {"math", "scf"}))
        module = lowered.module
        verifier.verify_structure(module)
        decompose(module, kept)
        for step in (canonicalize, sink_transposes, widen_sums):
            step(module)
        if "math" not in names:
            widen_long_sums(module)
        for step in (rewrite_primitives, use_growable_tensors):
            step(module)
        decompose(module, kept)
        canonicalize(module)
        lower_to_linalg(module, ExportBuilder(kept))
        drop_numbers(module)
        adapt_tensor_ops(module)
        external = finish_interface(module, {RANDOM_COUNTER: np.array(0)} | arrays, weights)
        opaque = Opaque(module)
        separate_crossed_reads(module, opaque)
        if "scf" not in names:
            adapt_control_flow(module, opaque)
        if "math" not in names:
            expand_math(module)
        PassManager.parse("builtin.module(cse)").run(module.operation)
    return LinalgModule(lowered, {name: arrays[name] for name in external})
