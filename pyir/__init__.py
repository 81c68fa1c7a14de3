"""PaddlePaddle's IR as MLIR dialects: load a program, differentiate it, compile it and run it.

Names are imported on first use, so that running a compiled file never loads the compiler.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pyir.errors import (
    ArgumentError,
    CompileError,
    Error,
    ExecutionError,
    LoadError,
    ProgramError,
    UnsupportedError,
)

if TYPE_CHECKING:
    from pyir.autodiff import vjp
    from pyir.compiler import compile, compile_to_file
    from pyir.loading import load, parse
    from pyir.pipeline import run_passes
    from pyir.program import Program
    from pyir.runtime.executable import Executable, load_compiled
    from pyir.runtime.signature import TensorSpec

_HOMES = {
    "Executable": "runtime.executable",
    "Program": "program",
    "TensorSpec": "runtime.signature",
    "compile": "compiler",
    "compile_to_file": "compiler",
    "load": "loading",
    "load_compiled": "runtime.executable",
    "parse": "loading",
    "run_passes": "pipeline",
    "vjp": "autodiff",
}

__all__ = [
    "ArgumentError",
    "CompileError",
    "Error",
    "Executable",
    "ExecutionError",
    "LoadError",
    "Program",
    "ProgramError",
    "TensorSpec",
    "UnsupportedError",
    "compile",
    "compile_to_file",
    "load",
    "load_compiled",
    "parse",
    "run_passes",
    "vjp",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pyir' has no attribute {name!r}")
    return getattr(import_module(f"pyir.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
