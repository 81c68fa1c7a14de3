"""Writes a file of each of pyir's formats under tests/formats, for later releases to open.

Run it when a format changes. The folders of released versions stay as they are.
"""

from pathlib import Path

import pyir
from pyir.runtime.manifest import FORMAT_VERSION

TESTS = Path(__file__).parents[1] / "tests"


def main() -> None:
    program = pyir.load(TESTS / "cases" / "flow_gru_cell")
    folder = TESTS / "formats" / str(FORMAT_VERSION)
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in ("json", "mlir", "mlirbc"):
        program.save(folder / f"model.{suffix}")
    for target in ("avx2", "neon"):
        pyir.compile_to_file(program, folder / f"{target}.vmfb", target=target)
    print(*sorted(folder.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
