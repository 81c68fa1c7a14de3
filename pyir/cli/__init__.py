"""The `pyir` command. Each subcommand is a module with `configure(parser)` and `main(options)`."""

import argparse
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from pyir.cli import plugins
from pyir.errors import Error, needing_packages

# A module is imported only when it is asked for, since most of them load the compiler.
_COMMANDS = {
    "run": "run a model or a compiled file, with gradients if asked",
    "compile": "compile a model and its weights into one .vmfb file",
    "opt": "run passes on a model or a .mlir file, and print the IR",
    "inspect": "list a model's inputs, outputs, parameters and ops",
    "ops": "list the supported ops, with their fields and traits",
    "export-dialects": "write the dialects as IRDL and TableGen, for other MLIR tools",
    "devices": "list the devices of this machine",
    "bench": "time the load, the compile and the calls of a model",
    "cache": "show or clear the cache of compiled code",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"pyir {version('pyir-mlir')}")
        parser.exit()


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pyir", description="Read, differentiate, compile and run PaddlePaddle programs."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in arguments[:1]:
            with needing_packages(f"`pyir {name}`"):
                module = import_module(f"pyir.cli.{name.replace('-', '_')}")
                if name != "cache":
                    plugins.load_from(command, arguments[1:])
            module.configure(command)
            command.set_defaults(main=module.main)
    return parser.parse_args(arguments)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"pyir: warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.main(options)
        sys.stdout.flush()
    except Error as error:
        print(f"pyir: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        sys.stdout = None
    return 0
