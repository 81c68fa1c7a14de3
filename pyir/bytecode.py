"""Reads MLIR's bytecode."""

import subprocess

from iree.compiler.tools.binaries import find_tool

from pyir.errors import LoadError

MAGIC = b"ML\xefR"


def to_text(content: bytes, name: str) -> bytes:
    """In another process, since MLIR's reader may crash on a damaged file."""
    command = [find_tool("iree-opt"), "--allow-unregistered-dialect", "-"]
    done = subprocess.run(command, input=content, capture_output=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").partition("\n")[0].rpartition("error: ")[2]
        raise LoadError(f"{name}: not valid MLIR bytecode: {reason}")
    return done.stdout
