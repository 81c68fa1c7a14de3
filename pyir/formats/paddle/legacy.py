"""Paddle 2's `.pdmodel`, which only Paddle can translate.

It does so in a process of its own, since it needs global flags and may abort on a bad file.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pyir.errors import LoadError
from pyir.runtime.signature import TensorSpec

_MOST_SECONDS = 600


def translate(content: bytes, file: Path) -> tuple[bytes, list[TensorSpec]]:
    """The program as Paddle 3 saves it, and what its file of weights holds."""
    if find_spec("paddle") is None:
        raise LoadError(
            f"{file}: this is Paddle 2's format, which needs Paddle's own translator;"
            " install pyir's extra `paddle`, or save the model again with Paddle 3"
        )
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("translator.py")
        try:
            done = subprocess.run(
                [sys.executable, "-P", script, folder],
                input=content,
                capture_output=True,
                env=os.environ | {"FLAGS_enable_pir_api": "0"},
                timeout=_MOST_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise LoadError(f"{file}: Paddle did not translate it in {_MOST_SECONDS} s") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").split("Error: ")[-1].split()
            raise LoadError(f"{file}: Paddle cannot translate it: {' '.join(said)[-400:]}")
        saved = json.loads(Path(folder, "weights.json").read_bytes())
        specs = [TensorSpec(name, np.dtype(dtype), tuple(shape)) for name, dtype, shape in saved]
        return Path(folder, "model.json").read_bytes(), specs
