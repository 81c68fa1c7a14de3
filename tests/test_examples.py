"""The examples run, and each checks its own results."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import MODELS, skip_without_models

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))
EXTRAS = {"ocr": "paddlex", "ray_batches": "ray"}
NO_MODELS = 77  # The exit status of an example whose models are absent.


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, tmp_path):
    if (extra := EXTRAS.get(path.stem)) and not find_spec(extra):
        pytest.skip(f"needs the extra `{extra}`")
    settings = os.environ | {"PYIR_MODELS": str(MODELS), "PADDLE_PDX_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, path], cwd=tmp_path, env=settings, stderr=subprocess.PIPE, text=True
    )
    if done.returncode == NO_MODELS:
        skip_without_models(done.stderr.strip())
    assert done.returncode == 0, done.stderr
