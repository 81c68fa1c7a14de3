"""`pyir devices`."""

import argparse

from pyir.runtime import devices


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def main(options: argparse.Namespace) -> None:
    for name, description in devices.descriptions():
        print(f"{name:9} {description}")
