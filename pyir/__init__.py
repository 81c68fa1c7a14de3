"""PaddlePaddle's IR as MLIR dialects: load a program, differentiate it, compile it and run it.

The names are listed in `__init__.pyi`. Each is imported on first use, so that running a compiled
file needs only NumPy and IREE's runtime.
"""

import ast as _ast
from importlib import import_module as _import_module
from pathlib import Path as _Path

# A wheel has these two packages inside this one. A checkout has them beside it.
if not _Path(__file__).with_name("lowering").is_dir():
    __path__.append(str(_Path(__file__).parents[1]))

_SOURCES = {
    alias.name: statement.module
    for statement in _ast.parse(_Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, _ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_SOURCES)


def __getattr__(name: str) -> object:
    if name not in _SOURCES:
        raise AttributeError(f"module 'pyir' has no attribute {name!r}")
    from pyir.errors import needing_packages

    with needing_packages(f"pyir.{name}"):
        module = _import_module(f"pyir.{_SOURCES[name] or name}")
    globals()[name] = found = getattr(module, name) if _SOURCES[name] else module
    return found


def __dir__() -> list[str]:
    return __all__
