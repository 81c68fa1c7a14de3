"""`pyir cache`."""

import argparse

from pyir.compiler import cache
from pyir.errors import Error


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument("--clear", action="store_true", help="the same as the action clear")


def main(options: argparse.Namespace) -> None:
    for file in cache.entries() if options.clear or options.action == "clear" else ():
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise Error(f"{file}: cannot remove the file: {error.strerror}") from None
    sizes = [status.st_size for status in cache.entries().values()]
    print(f"folder   {cache.folder()}")
    print(f"entries  {len(sizes)}")
    print(f"size     {sum(sizes) / 1e6:.1f} MB of at most {cache.most_bytes() / 1e6:.0f} MB")
