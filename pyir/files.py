"""Reading files that may not be what they claim, and writing them whole or not at all."""

import errno
import glob
import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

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


def suffix_of(path: Path) -> str:
    """Case means nothing in a suffix."""
    return path.suffix.lower()


def named(prefix: Path, suffix: str) -> Path:
    """The file `prefix` with `suffix`, in the case that it has on disk if it is there."""
    path = Path(f"{prefix}{suffix}")
    if os.path.lexists(path):
        return path
    siblings = sorted(path.parent.glob(f"{glob.escape(path.stem)}.*"))
    return next((x for x in siblings if (x.stem, suffix_of(x)) == (path.stem, suffix)), path)


def save(path: Path, content: bytes) -> None:
    """Write a file that the user asked for."""
    save_together({path: content})


def save_together(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None is replaced until all have been written.

    A file keeps its permissions, owner and links, and a new one gets the permissions of the others.
    """
    existing = []
    try:
        for path in contents:
            if path.is_file():
                existing.append(path)
        with ExitStack() as stack:
            commits = {}
            for path, content in contents.items():
                like = path if path in existing else next(iter(existing), None)
                commits[path] = stack.enter_context(_staged(path, content, like))
            for path in commits:
                commits[path]()
    except OSError as error:
        raise Error(f"{path}: cannot write the file: {error.strerror}") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Put a new file in the place of `path`."""
    with _draft_for(path) as draft:
        draft.write_bytes(content)
        draft.replace(path.resolve())


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _staged(path: Path, content: bytes, like: Path | None) -> Iterator[Callable[[], object]]:
    """Write a draft with the permissions of `like`, and give the step that puts it in place."""
    overwrite = partial(path.write_bytes, content)
    try:
        status = path.stat()
    except FileNotFoundError:
        status = None
    if status and stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if status and not stat.S_ISREG(status.st_mode):  # A device or a pipe cannot be replaced.
        yield overwrite
        return
    if status and not os.access(path, os.W_OK):  # A rename would not ask.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    with _draft_for(path) as draft:
        draft.touch(0o600 if like else 0o666, exist_ok=False)
        draft.write_bytes(content)
        is_alike = like is None or _copy_permissions(like, draft)
        if status and (status.st_nlink > 1 or not is_alike):
            draft.unlink()  # It cannot stand in for the file, but has shown that there is room.
            yield overwrite
        else:
            yield partial(draft.replace, path.resolve())


def _copy_permissions(source: Path, target: Path) -> bool:
    """Whether the owner, the group, the mode and the access list could be given to `target`."""
    status = source.stat()
    try:
        os.chown(target, status.st_uid, status.st_gid)
        shutil.copystat(source, target)
    except OSError:
        return False
    target.touch()
    return True
