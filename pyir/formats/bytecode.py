"""Reads MLIR's bytecode."""

import subprocess

from iree.compiler.tools.binaries import find_tool

from pyir.errors import LoadError

MAGIC = b"ML\xefR"
_SECONDS_TO_START, _BYTES_IN_A_SECOND = 5, 2**20


def to_text(content: bytes, name: str) -> bytes:
    """In another process, since MLIR's reader may crash on a damaged file."""
    command = [find_tool("iree-opt"), "--allow-unregistered-dialect", "-"]
    # The verifier's messages would quote the files that locations name. The text is verified later.
    command += ["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false"]
    seconds = _SECONDS_TO_START + len(content) / _BYTES_IN_A_SECOND
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise LoadError(f"{name}: not valid MLIR bytecode: the reader does not finish") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").partition("\n")[0].rpartition("error: ")[2]
        raise LoadError(f"{name}: not valid MLIR bytecode: {reason}")
    return done.stdout
