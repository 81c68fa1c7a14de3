"""`pyir export-dialects`."""

import argparse
from pathlib import Path

from pyir.export.dialects import export_dialects


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")


def main(options: argparse.Namespace) -> None:
    print(*export_dialects(options.folder), sep="\n")
