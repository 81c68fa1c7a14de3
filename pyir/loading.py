"""Finding and loading programs, from Paddle's files or from MLIR text."""

import os
from pathlib import Path

from iree.compiler import ir

from dialects_td import function, structure, types, values, verifier
from dialects_td.errors import IRError
from pyir.boundary import in_mlir
from pyir.errors import LoadError
from pyir.paddle_format import graph, placeholders, weights
from pyir.passes.ssa import to_ssa
from pyir.program import Program, parameter_specs

_USUAL_NAMES = ("model.json", "inference.json")


def load(path: str | os.PathLike[str]) -> Program:
    """Load Paddle's `model.json` (or its folder, or its prefix) or a `.mlir` file.

    The weights are in the `.pdiparams` file of the same name. A `.mlir` file may come without one.
    """
    file = locate(Path(path))
    program = read(file)
    complete(program, file)
    with in_mlir(file, LoadError):
        specs = parameter_specs(program.module)
    weights_file = file.with_suffix(".pdiparams")
    if specs and (file.suffix == ".json" or weights_file.exists()):
        program.parameters = weights.read(weights_file, specs)
    return program


def complete(program: Program, file: Path) -> None:
    """Check what `read` gave, remove its mutation, and replace Paddle's types by inferred ones."""
    with in_mlir(file, LoadError):
        verifier.verify_structure(program.module)
        to_ssa(program.module)
        if file.suffix == ".json":
            placeholders.infer_types(program.module)


def parse(text: str, name: str = "<text>") -> Program:
    """Parse and verify MLIR text. `name` stands for the file in messages."""
    with in_mlir(name, LoadError):
        try:
            module = ir.Module.parse(text)
        except ir.MLIRError as error:
            raise IRError(_first_diagnostic(error)) from None
        _normalise(module, Path(name).name)
        verifier.verify(module)
        return Program(module)


def locate(path: Path) -> Path:
    """The file that holds the program at `path`."""
    if path.is_dir():
        usual = [path / name for name in _USUAL_NAMES if (path / name).is_file()]
        paired = [file.with_suffix(".json") for file in sorted(path.glob("*.pdiparams"))]
        found = usual or [file for file in paired if file.is_file()]
        if len(found) != 1:
            names = " and ".join(file.name for file in found)
            problem = (
                f"holds {names}; name one" if found else "holds no model.json or inference.json"
            )
            raise LoadError(f"{path}: the folder {problem}")
        return found[0]
    if path.suffix == ".pdmodel":
        raise LoadError(f"{path}: this is Paddle 2's format; save the model again with Paddle 3")
    if path.suffix == ".pdiparams":
        path = path.with_suffix(".json")
    for candidate in (path, path.with_name(path.name + ".json")):
        if candidate.is_file() and candidate.suffix in (".json", ".mlir"):
            return candidate
    raise LoadError(f"{path}: {'not a .json or .mlir file' if path.exists() else 'no such file'}")


def read(file: Path) -> Program:
    """The program in `file` as it is written: with its mutation, and without weights."""
    if file.suffix == ".mlir":
        return parse(decode(content_of(file), str(file)), str(file))
    with in_mlir(file, LoadError):
        return Program(graph.read(content_of(file), file.name))


def content_of(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise LoadError(f"{file}: cannot read the file: {error.strerror}") from None


def decode(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LoadError(f"{name}: not UTF-8 text: {error}") from None


def _first_diagnostic(error: ir.MLIRError) -> str:
    diagnostic = error.error_diagnostics[0]
    place = diagnostic.location
    is_known = isinstance(place, ir.FileLineColLoc)
    return f"{place.start_line}:{place.start_col}: " * is_known + diagnostic.message


def _normalise(module: ir.Module, file: str) -> None:
    """Name the file in locations, and spell opaque types in the one way."""
    body = function.body_of(module)
    for operation in structure.walk(body):
        if isinstance(place := operation.location, ir.FileLineColLoc):
            operation.location = ir.Location.file(file, place.start_line, place.start_col)
    for value in structure.values(body):
        metadata = types.metadata_of(value.type)
        value.set_type(types.with_metadata(values.of_type(value.type).type, metadata))
    function.update_type(module)
