"""Finding and loading programs, from Paddle's files or from MLIR text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iree.compiler import ir

from dialects_td import function, locations, structure, types, verifier
from dialects_td.errors import IRError
from dialects_td.ops.builtin import ParameterOp, SetParameterOp
from pyir import bytecode, files, limits, mlir_text
from pyir.boundary import in_mlir
from pyir.errors import Error, LoadError
from pyir.paddle_format import graph, legacy, placeholders
from pyir.paddle_format import weights as weights_file
from pyir.passes.ssa import to_ssa
from pyir.program import Program, parameter_specs
from pyir.runtime.signature import TensorSpec

_USUAL_NAMES = ("model", "inference")
_PADDLE_SUFFIXES = (".json", ".pdmodel")  # Best first.
_MLIR_SUFFIXES = (".mlir", ".mlirbc")


def load(path: str | os.PathLike[str], weights: str | os.PathLike[str] | None = None) -> Program:
    """Load Paddle's `model.json` or `.pdmodel` (or its folder, or its prefix) or a `.mlir` file.

    `weights` defaults to the `.pdiparams` file of the same name, which a `.mlir` file may lack.
    """
    file = locate(Path(path))
    program, saved = _read(file)
    complete(program, file)
    with _checking(file):
        specs = parameter_specs(program.module)
    source = file.with_suffix(".pdiparams") if weights is None else Path(weights)
    if specs and (weights is not None or file.suffix not in _MLIR_SUFFIXES or source.exists()):
        found = weights_file.read(source, saved or specs)
        program.parameters = {spec.name: found[spec.name] for spec in specs if spec.name in found}
    return program


def complete(program: Program, file: Path) -> None:
    """Check what `read` gave, remove its mutation, and replace Paddle's types by inferred ones."""
    with _checking(file):
        verifier.verify_structure(program.module)
        to_ssa(program.module)
        if file.suffix not in _MLIR_SUFFIXES:
            _drop_unread_writes(program.module)
            placeholders.infer_types(program.module)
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
    _check_size(len(text), name)
    with _checking(name):
        module = mlir_text.read(text, _label(Path(name)))
        verifier.verify(module)
        return Program(module)


def locate(path: Path) -> Path:
    """The file that holds the program at `path`."""
    try:
        return _in_folder(path) if path.is_dir() else _by_name(path)
    except OSError as error:
        raise LoadError(f"{path}: cannot read it: {error.strerror}") from None


def _in_folder(folder: Path) -> Path:
    paired = [file.stem for file in sorted(folder.glob("*.pdiparams"))]
    for suffix in _PADDLE_SUFFIXES:
        for stems in (_USUAL_NAMES, paired):
            found = [file for stem in stems if (file := folder / (stem + suffix)).is_file()]
            if len(found) == 1:
                return found[0]
            if found:
                names = " and ".join(file.name for file in found)
                raise LoadError(f"{folder}: the folder holds {names}; name one")
    hint = "; a .pdparams checkpoint has no program, so export its model with paddle.jit.save"
    hint *= any(folder.glob("*.pdparams"))
    raise LoadError(f"{folder}: the folder holds no model.json or inference.json{hint}")


def _by_name(path: Path) -> Path:
    prefix = path.with_suffix("") if path.suffix == ".pdiparams" else path
    for candidate in (path, *(Path(f"{prefix}{suffix}") for suffix in _PADDLE_SUFFIXES)):
        if candidate.is_file() and candidate.suffix in (*_PADDLE_SUFFIXES, *_MLIR_SUFFIXES):
            return candidate
    if not path.exists():
        raise LoadError(f"{path}: no such file")
    if prefix != path:
        raise LoadError(f"{path}: these are weights, and {prefix.name}.json is not beside them")
    if path.suffix == ".vmfb":
        raise LoadError(f"{path}: this is a compiled file, which pyir.load_compiled opens")
    with files.reading(path):
        raise LoadError(f"{path}: not a .json, .pdmodel or .mlir file")


def read(file: Path) -> Program:
    """The program in `file` as it is written: with its mutation, and without weights."""
    return _read(file)[0]


def _read(file: Path) -> tuple[Program, list[TensorSpec]]:
    """A `.pdmodel` also lists its saved weights, some of which the program may not use."""
    content, saved = content_of(file), list[TensorSpec]()
    if file.suffix in _MLIR_SUFFIXES:
        return parse(decode(content, str(file)), str(file)), saved
    if file.suffix == ".pdmodel":
        content, saved = legacy.translate(content, file)
    with _checking(file):
        return Program(graph.read(content, _label(file))), saved


def content_of(file: Path) -> bytes:
    with files.reading(file) as (stream, size):
        _check_size(size, file)
        return stream.read()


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


def _check_size(size: int, file: object) -> None:
    if size > limits.MOST_FILE_BYTES:
        raise LoadError(
            f"{file}: the program has {size:,} bytes, and the limit is {limits.MOST_FILE_BYTES:,}"
        )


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
