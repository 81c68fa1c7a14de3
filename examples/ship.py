"""Compile a model into one file, and run it where there is no compiler."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pyir

SERVER = """
import sys, pyir
path, steps = pyir.load_compiled(sys.argv[1])(angle=1.5)
assert "iree.compiler" not in sys.modules
print(float(path))
"""

program = pyir.load(Path(__file__).with_name("pendulum"))
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "pendulum.vmfb")
    pyir.compile_to_file(program, file)
    print(f"{file.name} has {file.stat().st_size:,} bytes: the code, the weights and the signature")
    served = float(subprocess.check_output([sys.executable, "-c", SERVER, file]))

print(f"A process with no compiler finds a path of {served:.4f}")
assert served == pyir.compile(program)(1.5)[0]
