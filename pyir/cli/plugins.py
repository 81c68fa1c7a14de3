"""`--plugin`: Python files that declare ops and register passes."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from pyir.errors import LoadError


def load_from(command: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    """Plugins run before the other arguments are parsed, since their passes become flags."""
    early = argparse.ArgumentParser(command.prog, add_help=False, allow_abbrev=False)
    for parser in (command, early):
        parser.add_argument(
            "--plugin",
            action="append",
            default=[],
            type=Path,
            metavar="FILE.py",
            help="run this file first, for the ops and passes that it declares",
        )
    for path in early.parse_known_args(arguments)[0].plugin:
        _load(path)


def _load(path: Path) -> None:
    if (name := f"pyir_plugin:{path.resolve()}") in sys.modules:
        return
    if not path.is_file():
        raise LoadError(f"{path}: no such file")
    spec = spec_from_loader(name, loader := SourceFileLoader(name, str(path)))
    assert spec is not None
    sys.modules[name] = module = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = f"{path}{lines[-1] if lines else ''}"
        raise LoadError(f"{place}: the plugin failed: {type(error).__name__}: {error}") from error
