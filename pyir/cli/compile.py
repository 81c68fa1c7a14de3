"""`pyir compile`."""

import argparse
from pathlib import Path

import pyir
from pyir.cli import options as shared


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.vmfb", required=True)
    shared.add_compilation(parser)
    shared.add_selection(parser)


def main(options: argparse.Namespace) -> None:
    program = shared.program(options)
    pyir.compile_to_file(program, options.output, **shared.code_options(options))
    print(f"{options.output}: {program.signature}")
