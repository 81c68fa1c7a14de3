"""Finds the files of a model."""

import os
from pathlib import Path

from pyir import files
from pyir.errors import LoadError
from pyir.formats import limits

_USUAL_NAMES = ("model", "inference")
_PADDLE_SUFFIXES = (".json", ".pdmodel")  # Best first.
_MLIR_SUFFIXES = (".mlir", ".mlirbc")


def is_mlir(file: Path) -> bool:
    return files.suffix_of(file) in _MLIR_SUFFIXES


def locate(path: Path) -> Path:
    """The file that holds the program at `path`."""
    try:
        return _in_folder(path) if path.is_dir() else _by_name(path)
    except OSError as error:
        raise LoadError(f"{path}: cannot read it: {error.strerror}") from None


def _in_folder(folder: Path) -> Path:
    entries = sorted(folder.iterdir())
    paired = {x.stem for x in entries if files.suffix_of(x) == ".pdiparams"}
    for suffix in _PADDLE_SUFFIXES:
        programs = [x for x in entries if files.suffix_of(x) == suffix and x.is_file()]
        usual = [x for x in programs if x.stem.lower() in _USUAL_NAMES]
        for found in (usual, [x for x in programs if x.stem in paired]):
            if len(found) == 1:
                return found[0]
            if found:
                names = " and ".join(file.name for file in found)
                raise LoadError(f"{folder}: the folder holds {names}; name one")
    hint = "; a .pdparams checkpoint has no program, so export its model with paddle.jit.save"
    hint *= any(files.suffix_of(x) == ".pdparams" for x in entries)
    raise LoadError(f"{folder}: the folder holds no model.json or inference.json{hint}")


def _by_name(path: Path) -> Path:
    prefix = path.with_suffix("") if files.suffix_of(path) == ".pdiparams" else path
    for candidate in (path, *(files.named(prefix, suffix) for suffix in _PADDLE_SUFFIXES)):
        if candidate.is_file() and files.suffix_of(candidate) in _PADDLE_SUFFIXES + _MLIR_SUFFIXES:
            return candidate
    if not path.exists():
        raise LoadError(f"{path}: no such file")
    if prefix != path:
        raise LoadError(f"{path}: these are weights, and {prefix.name}.json is not beside them")
    if files.suffix_of(path) == ".vmfb":
        raise LoadError(f"{path}: this is a compiled file, which pyir.load_compiled opens")
    with files.reading(path):
        raise LoadError(f"{path}: not a .json, .pdmodel or .mlir file")


def weights_for(file: Path, given: str | os.PathLike[str] | None) -> Path:
    return files.named(file.with_suffix(""), ".pdiparams") if given is None else Path(given)


def content_of(file: Path) -> bytes:
    with files.reading(file) as (stream, size):
        check_size(size, file)
        return stream.read()


def check_size(size: int, file: object) -> None:
    if size > limits.MOST_FILE_BYTES:
        raise LoadError(
            f"{file}: the program has {size:,} bytes, and the limit is {limits.MOST_FILE_BYTES:,}"
        )
