# ruff: noqa: F821  (lit provides `config`.)
import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import lit.formats

scratch = tempfile.mkdtemp(prefix="pyir-lit-")
atexit.register(shutil.rmtree, scratch)

config.name = "pyir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py"]
config.excludes = ["lit.cfg.py"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = scratch
config.substitutions += [
    ("%python", sys.executable),
    ("%examples", str(Path(__file__).parents[2] / "examples")),
    ("%cases", str(Path(__file__).parents[1] / "cases")),
]
config.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
config.environment["PYIR_CACHE_DIR"] = scratch
config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
