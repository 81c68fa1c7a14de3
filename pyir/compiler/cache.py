"""Compiled code on disk, keyed by everything that affects it."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

import dialects_td
import lowering
import pyir
from pyir.files import write_atomically

_DIGEST_SIZE = hashlib.sha256().digest_size


def folder() -> Path:
    return Path(os.environ.get("PYIR_CACHE_DIR") or platformdirs.user_cache_path("pyir"))


@cache
def _toolchain() -> bytes:
    """Stands for IREE's version and pyir's own source, which may be an edited checkout."""
    digest = hashlib.sha256(version("iree-base-compiler").encode())
    for package in (dialects_td, lowering, pyir):
        for file in sorted(Path(package.__path__[0]).rglob("*")):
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
    return code if digest == hashlib.sha256(code).digest() else None


def write(name: str, code: bytes) -> None:
    """A folder that is full or read-only costs time, and nothing else."""
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder() / name, hashlib.sha256(code).digest() + code)
