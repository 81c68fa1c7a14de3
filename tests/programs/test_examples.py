"""The examples run, and each checks its own results."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import MODELS, skip_without_models

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))
EXTRAS = {"ocr": "paddlex", "ray_batches": "ray"}
NO_MODELS = 77  # The exit status of an example whose models are absent.


def run(path, folder, *arguments):
    if (extra := EXTRAS.get(path.stem)) and not find_spec(extra):
        pytest.skip(f"needs the extra `{extra}`")
    settings = os.environ | {"PYIR_MODELS": str(MODELS), "PADDLE_PDX_CACHE_HOME": str(folder)}
    command = [sys.executable, path, *arguments]
    done = subprocess.run(command, cwd=folder, env=settings, stderr=subprocess.PIPE, text=True)
    if done.returncode == NO_MODELS:
        skip_without_models(done.stderr.strip())
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, tmp_path):
    run(path, tmp_path)


def test_paddle_reads_the_same_text_from_the_page(tmp_path):
    pytest.importorskip("paddle")
    run(EXAMPLES[0].with_name("ocr.py"), tmp_path, "--engine=paddle", "--no-onednn")
