"""Writing files so that a failure leaves the old one whole."""

import uuid
from pathlib import Path

from pyir.errors import Error


def write_atomically(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def save(path: Path, content: bytes) -> None:
    """Write a file that the user asked for."""
    try:
        write_atomically(path, content)
    except OSError as error:
        raise Error(f"{path}: cannot write the file: {error.strerror}") from None
