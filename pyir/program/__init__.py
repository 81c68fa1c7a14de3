"""A program: an MLIR module, and the weights that it names."""

import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from pyir import files
from pyir.boundary import in_mlir
from pyir.dialects_td.core import function, structure, verifier
from pyir.dialects_td.core.declaration import ALIAS
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.primitives.stacks import StackCreateOp
from pyir.errors import ArgumentError
from pyir.formats.model_files import weights_for
from pyir.formats.paddle import weights, writer
from pyir.program.inlining import inline
from pyir.program.interface import parameter_specs, signature_of
from pyir.program.specialising import pin_shapes, select_outputs
from pyir.runtime.signature import Signature

_NAMES = (ALIAS, "parameter_name")


class Program:
    """`module` holds the IR, and `parameters` the weights by name. Transforms give new programs."""

    def __init__(
        self, module: ir.Module, parameters: Mapping[str, NDArray[Any]] | None = None
    ) -> None:
        self.module = module
        self.parameters = dict(parameters or {})

    @property
    def inputs(self) -> tuple[str, ...]:
        with in_mlir():
            return tuple(function.input_names(self.module))

    @property
    def outputs(self) -> tuple[str, ...]:
        with in_mlir():
            return tuple(function.output_names(self.module))

    @property
    def signature(self) -> Signature:
        """The names, dtypes and shapes of the inputs, the outputs and the parameters."""
        with in_mlir():
            return signature_of(self.module)

    def __call__(self, *arguments: Any) -> list[Any]:
        """Inside a traced function, build this program's ops there. To run it, compile it."""
        return inline(self.module, self.parameters, arguments)

    def op_counts(self) -> Counter[str]:
        with in_mlir():
            names = (op.name for op in structure.walk(function.body_of(self.module)))
            return Counter(name for name in names if name != "func.return")

    def copy(self) -> "Program":
        """A program with its own module. The arrays of the weights are shared."""
        with in_mlir():
            module = ir.Module.create()
            for operation in structure.operations(self.module.body):
                operation.clone(ir.InsertionPoint(module.body))
            return Program(module, self.parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        """Bytecode keeps the locations, and so a copy finds the same entry in the cache."""
        return _restore, (self.bytecode(), self.parameters)

    def weights(self) -> dict[str, NDArray[Any]]:
        """The checked weights of the parameters that the program reads, in order of name."""
        with in_mlir():
            specs = parameter_specs(self.module)
        if missing := [spec.name for spec in specs if spec.name not in self.parameters]:
            raise ArgumentError(
                f"{len(missing)} parameters have no weights, such as {missing[0]!r}"
            )
        return {spec.name: spec.accept(self.parameters[spec.name], "parameter") for spec in specs}

    def with_shapes(self, shapes: Mapping[str, Sequence[int | None]]) -> "Program":
        """The program with the named inputs pinned to these shapes, and the arithmetic folded."""
        program = self.copy()
        with in_mlir():
            pin_shapes(program.module, shapes)
        return program

    def with_outputs(self, *names: str) -> "Program":
        """The program that gives these values. They are named as `str(program)` prints them."""
        program = self.copy()
        with in_mlir():
            select_outputs(program.module, names, str(self))
        return program

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Paddle's `.json`, MLIR's `.mlir` or its bytecode `.mlirbc`, by the suffix.

        The weights go into the `.pdiparams` file of the same name.
        """
        file = Path(path)
        suffix = files.suffix_of(file)
        if suffix not in (".json", ".mlir", ".mlirbc"):
            raise ArgumentError(f"{file}: the name must end in .json, .mlir or .mlirbc")
        program = self.copy()  # Writing for Paddle changes the module.
        with in_mlir(file):
            verifier.verify(program.module)
            if suffix == ".json":
                content = writer.write(program.module)
            else:
                content = str(program).encode() if suffix == ".mlir" else program.bytecode()
        weights_file = weights_for(file, None)
        # IR may go without weights, but not beside those of another program.
        is_bare = suffix != ".json" and not self.parameters and not weights_file.exists()
        arrays = {} if is_bare else program.weights()
        contents = {weights_file: weights.encode(arrays.values())} if arrays else {}
        files.save_together(contents | {file: content})

    def text(self, locations: bool = False) -> str:
        """The IR. With `locations`, each op says where it came from, and values have no names."""
        with in_mlir():
            if locations:
                return self.module.operation.get_asm(enable_debug_info=True)
            module = self.copy().module
            with suppress(IRError):  # The last stages of lowering leave no `@main`.
                _name_values(module)
            return module.operation.get_asm(use_name_loc_as_prefix=True)

    def bytecode(self) -> bytes:
        with in_mlir():
            self.module.operation.write_bytecode(stream := io.BytesIO())
            return stream.getvalue()

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<pyir.Program {self.signature}>"


def _restore(bytecode: bytes, parameters: Mapping[str, NDArray[Any]]) -> Program:
    """Pickles name this function, so it stays here."""
    with in_mlir():
        return Program(ir.Module.parse(bytecode), parameters)


def _name_values(module: ir.Module) -> None:
    """MLIR's printer takes the names of values from their locations."""
    body = function.body_of(module)
    for argument, name in zip(body.arguments, function.input_names(module), strict=True):
        argument.set_location(ir.Location.name(name))
    for operation in structure.walk(body):
        named = (operation.attributes[key] for key in _NAMES if key in operation.attributes)
        default = "stack" if operation.name == StackCreateOp.op_name else ""
        if name := next((x.value for x in named if isinstance(x, ir.StringAttr)), default):
            operation.location = ir.Location.name(name)
