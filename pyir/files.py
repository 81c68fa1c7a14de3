"""Reading files that may not be what they claim, and writing them whole or not at all."""

import errno
import io
import os
import re
import stat
import uuid
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pyir.errors import Error, LoadError

DRAFT_SUFFIX = ".part"

# What people have in place of a model's file, by how it starts.
_IMPOSTORS = {
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)": (
        "an HTML page; download the raw file, not the page that shows it"
    ),
    rb"\x80[\x02-\x05][\x95}\](c]": (
        "a pickle, such as a .pdparams checkpoint, which pyir never opens;"
        " load it into its model in Paddle, and export that with paddle.jit.save"
    ),
    rb"PK\x03\x04": "a zip archive; unpack it",
    rb"\x1f\x8b\x08|(?s:.{257})ustar": "a tar or gzip archive; unpack it",
    rb'(?s:.{4})\0{4}\{"': "a safetensors file; export the model with paddle.jit.save",
}


@contextmanager
def reading(path: Path, what: str = "file") -> Iterator[tuple[BinaryIO, int]]:
    """The open file and its size."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # A pipe or a device may never end.
            raise LoadError(f"{path}: cannot read the {what}: it is not a regular file")
        with path.open("rb") as stream:
            head = stream.read(512)
            for pattern, description in _IMPOSTORS.items():
                if re.match(pattern, head):
                    raise LoadError(f"{path}: this is {description}")
            stream.seek(0)
            yield stream, os.fstat(stream.fileno()).st_size
    except OSError as error:
        raise LoadError(f"{path}: cannot read the {what}: {error.strerror}") from None
    except MemoryError:
        raise LoadError(f"{path}: cannot read the {what}: there is not enough memory") from None


def _draft_for(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")


def write_atomically(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_bytes(content)
        return
    draft = _draft_for(path)
    try:
        draft.write_bytes(content)
        draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)


def save(path: Path, content: bytes) -> None:
    """Write a file that the user asked for."""
    try:
        write_atomically(path, content)
    except OSError as error:
        raise Error(f"{path}: cannot write the file: {error.strerror}") from None


def save_together(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None is replaced until all have been written."""
    drafts = {path: _draft_for(path) for path in contents}
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise Error(f"{path}: cannot write the file: {error.strerror}") from None
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()


def as_npz(results: list[tuple[str, NDArray[Any]]]) -> bytes:
    """`numpy.savez` cannot take every name, nor two outputs that share one."""
    content, seen = io.BytesIO(), Counter[str]()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in results:
            seen[name] += 1
            entry = name if seen[name] == 1 else f"{name} ({seen[name]})"
            with archive.open(f"{entry}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array)
    return content.getvalue()
