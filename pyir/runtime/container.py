"""The `.vmfb` file: IREE's module, and a trailer that IREE's own tools pass over.

IREE runs damaged machine code as readily as whole code, so the trailer has a digest.
"""

import hashlib
import struct
from importlib.metadata import version

from pyir.errors import LoadError

_MAGIC = b"pyirvmfb"
_TRAILER = struct.Struct("<32s32s8s")  # IREE's release, the digest of all before it, the magic.


def seal(code: bytes) -> bytes:
    release = version("iree-base-compiler").encode().ljust(32, b"\0")
    return code + _TRAILER.pack(release, _digest(code, release), _MAGIC)


def unseal(content: bytes) -> memoryview:
    if len(content) < _TRAILER.size or not content.endswith(_MAGIC):
        raise LoadError("the file is cut short, or was not written by `pyir compile`")
    code = memoryview(content)[: -_TRAILER.size]
    release, digest, _ = _TRAILER.unpack_from(content, len(code))
    if digest != _digest(code, release):
        raise LoadError("the file is damaged: its checksum does not match")
    wanted, present = release.rstrip(b"\0").decode(errors="replace"), version("iree-base-runtime")
    if wanted.split(".")[:2] != present.split(".")[:2]:
        raise LoadError(
            f"the file is for iree-base-runtime {wanted}, but {present} is installed;"
            " install that release, or compile the model again"
        )
    return code


def _digest(code: bytes | memoryview, release: bytes) -> bytes:
    digest = hashlib.sha256(code)
    digest.update(release)
    return digest.digest()
