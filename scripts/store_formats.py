"""Writes samples of all that users can store under tests/formats, for later releases to open.

Run it before a release, and when a format changes, on a processor with AVX2. The folders of
released versions stay as they are.
"""

import sys
from pathlib import Path

import pyir
from pyir.runtime.manifest import FORMAT_VERSION

TESTS = Path(__file__).parents[1] / "tests"


def store_model(folder: Path) -> None:
    program = pyir.load(TESTS / "cases" / "flow_gru_cell")
    for suffix in ("json", "mlir", "mlirbc"):
        program.save(folder / f"model.{suffix}")
    for target in ("avx2", "neon"):
        pyir.compile_to_file(program, folder / f"{target}.vmfb", target=target)


def store_samples(folder: Path) -> None:
    sys.path.append(str(TESTS))
    from support import samples

    for kind in ("programs", "executables"):
        (folder / kind).mkdir(exist_ok=True)
    for name, sample in samples.PROGRAMS.items():
        program = sample.make()
        samples.write_pickle(folder / "programs" / f"{name}.pickle.xz", program)
        for suffix in ("mlir", "mlirbc"):
            program.save(folder / "programs" / f"{name}.{suffix}")
    for name, sample in samples.EXECUTABLES.items():
        samples.write_pickle(folder / "executables" / f"{name}.pickle.xz", sample.make())
    samples.write_pickle(folder / "settings.pickle.xz", samples.SETTINGS.make())


def main() -> None:
    folder = TESTS / "formats" / str(FORMAT_VERSION)
    folder.mkdir(exist_ok=True)
    store_model(folder)
    store_samples(folder)
    print(*sorted(path for path in folder.rglob("*") if path.is_file()), sep="\n")


if __name__ == "__main__":
    main()
