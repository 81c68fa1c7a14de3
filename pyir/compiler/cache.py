"""Compiled code on disk, keyed by everything that affects it.

An entry appears by a rename and carries a digest, so writers need no lock.
"""

import hashlib
import os
import re
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

import pyir
from pyir import dialects_td, lowering
from pyir.errors import ArgumentError
from pyir.files import DRAFT_SUFFIX, write_atomically

_DIGEST_SIZE = hashlib.sha256().digest_size
_DEFAULT_MEGABYTES = 2048
# The folder may be one that holds other things too.
_OWN_NAME = re.compile(rf"[0-9a-f]{{64}}|\.[0-9a-f]{{32}}{re.escape(DRAFT_SUFFIX)}")
_LONGEST_WRITE_SECONDS = 3600


def folder() -> Path:
    return Path(os.environ.get("PYIR_CACHE_DIR") or platformdirs.user_cache_path("pyir"))


def most_bytes() -> int:
    text = os.environ.get("PYIR_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise ArgumentError(f"PYIR_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) * 10**6


@cache
def _toolchain() -> bytes:
    """Stands for IREE's version and pyir's own source, which may be an edited checkout."""
    digest = hashlib.sha256(version("iree-base-compiler").encode())
    folders = (Path(package.__path__[0]).resolve() for package in (dialects_td, lowering, pyir))
    for file in sorted({file for folder in folders for file in folder.rglob("*")}):
        if file.suffix in (".py", ".mlir"):
            digest.update(file.read_bytes())
    return digest.digest()


def key(*parts: bytes) -> str:
    digests = (hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(b"".join([_toolchain(), *digests])).hexdigest()


def read(name: str) -> bytes | None:
    """An entry that is missing or damaged is a miss."""
    try:
        content = (folder() / name).read_bytes()
    except OSError:
        return None
    digest, code = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    if digest != hashlib.sha256(code).digest():
        return None
    with suppress(OSError):
        os.utime(folder() / name)
    return code


def write(name: str, code: bytes) -> None:
    """A folder that is full or read-only costs time, and nothing else."""
    if (room := most_bytes() - _DIGEST_SIZE - len(code)) < 0:
        return
    with suppress(OSError):
        _shrink(room)
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder() / name, hashlib.sha256(code).digest() + code)


def entries() -> dict[Path, os.stat_result]:
    """The cache's files, from the least recently used."""
    found = {}
    with suppress(OSError):
        for file in folder().iterdir():
            with suppress(FileNotFoundError):  # Another process has removed it.
                if _OWN_NAME.fullmatch(file.name):
                    found[file] = file.stat()
    return dict(sorted(found.items(), key=lambda entry: entry[1].st_mtime_ns))


def _shrink(room: int) -> None:
    """Remove entries until the rest fit in `room`, and the drafts of writers that were killed."""
    files = entries()
    total = sum(status.st_size for status in files.values())
    for file, status in files.items():
        is_old = time.time() - status.st_mtime > _LONGEST_WRITE_SECONDS
        if total > room or (is_old and file.suffix == DRAFT_SUFFIX):
            file.unlink(missing_ok=True)
            total -= status.st_size
