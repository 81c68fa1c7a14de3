"""Loading programs, from Paddle's files or from MLIR text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iree.compiler import ir

from pyir import files
from pyir.boundary import in_mlir
from pyir.dialects_td.core import function, locations, structure, types, verifier
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.errors import Error, LoadError
from pyir.formats import bytecode, limits, mlir_text
from pyir.formats.model_files import check_size, content_of, is_mlir, locate, weights_for
from pyir.formats.paddle import graph, legacy, placeholders
from pyir.formats.paddle import weights as weights_file
from pyir.program import Program
from pyir.program.interface import parameter_specs
from pyir.runtime.signature import TensorSpec
from pyir.transforms.ssa import to_ssa


def load(path: str | os.PathLike[str], weights: str | os.PathLike[str] | None = None) -> Program:
    """Load Paddle's `model.json` or `.pdmodel` (or its folder, or its prefix) or a `.mlir` file.

    `weights` defaults to the `.pdiparams` file of the same name, which a `.mlir` file may lack.
    """
    file = locate(Path(path))
    program, saved = _read(file)
    complete(program, file)
    with _checking(file):
        specs = parameter_specs(program.module)
    source = weights_for(file, weights)
    if specs and (weights is not None or not is_mlir(file) or source.exists()):
        found = weights_file.read(source, saved or specs)
        program.parameters = {spec.name: found[spec.name] for spec in specs if spec.name in found}
    return program


def complete(program: Program, file: Path) -> None:
    """Check what `read` gave, remove its mutation, and replace Paddle's types by inferred ones."""
    with _checking(file):
        verifier.verify_structure(program.module)
        to_ssa(program.module)
        if not is_mlir(file):
            _drop_unread_writes(program.module)
            placeholders.infer_types(program.module)
            verifier.verify_boundary(program.module)
            _check_shapes(program.module)


def _drop_unread_writes(module: ir.Module) -> None:
    """Paddle's translator stores the dropout state of `rnn` in a parameter that has no value."""
    operations = list(structure.walk(function.body_of(module)))
    read = {op.opview.parameter_name for op in operations if op.name == ParameterOp.op_name}
    for operation in operations:
        if operation.name == SetParameterOp.op_name and operation.opview.parameter_name not in read:
            structure.erase(operation)


def parse(text: str, name: str = "<text>") -> Program:
    """Parse and verify MLIR text. `name` stands for the file in messages."""
    check_size(len(text), name)
    with _checking(name):
        module = mlir_text.read(text, _label(Path(name)))
        verifier.verify(module)
        return Program(module)


def read(file: Path) -> Program:
    """The program in `file` as it is written: with its mutation, and without weights."""
    return _read(file)[0]


def _read(file: Path) -> tuple[Program, list[TensorSpec]]:
    """A `.pdmodel` also lists its saved weights, some of which the program may not use."""
    content, saved = content_of(file), list[TensorSpec]()
    if is_mlir(file):
        return parse(decode(content, str(file)), str(file)), saved
    if files.suffix_of(file) == ".pdmodel":
        content, saved = legacy.translate(content, file)
    with _checking(file):
        return Program(graph.read(content, _label(file))), saved


def decode(content: bytes, name: str) -> str:
    if content.startswith(bytecode.MAGIC):
        content = bytecode.to_text(content, name)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LoadError(f"{name}: not UTF-8 text: {error}") from None


def _label(file: Path) -> str:
    """MLIR takes only Unicode, which a file's name need not be."""
    return file.name.encode(errors="replace").decode()


def _check_shapes(module: ir.Module) -> None:
    for operation in structure.walk(function.body_of(module)):
        with locations.blame(operation):
            for result in operation.results:
                if isinstance(result.type, ir.RankedTensorType):
                    limits.check_shape(types.dims_of(result.type))


@contextmanager
def _checking(file: object) -> Iterator[None]:
    """An op's rules may stumble over fields that make no sense, and then the file is at fault."""
    with in_mlir(file, LoadError):
        try:
            yield
        except (IRError, Error):
            raise
        except MemoryError:
            raise LoadError(f"{file}: there is not enough memory to load the program") from None
        except Exception as error:
            place = next(iter(getattr(error, "__notes__", ())), "the program")
            reason = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise LoadError(f"{file}: {place} is malformed ({reason})") from error
