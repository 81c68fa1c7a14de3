"""Fuzzes one of pyir's parsers with atheris, which the extra `fuzz` installs.

A crash, a hang, or an exception other than `pyir.Error` ends the run, and leaves its input in the
folder. Arguments that are not listed here go to libFuzzer; a file's name replays that file.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["pyir", "dialects_td"], enable_loader_override=False):
    import pyir.cli.options
    import pyir.program.loading
    import pyir.runtime.executable  # noqa: F401

from support.fuzzing import PARSERS


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parser", choices=PARSERS)
    arguments.add_argument("--seconds", type=int, default=1200)
    arguments.add_argument("--folder", type=Path, default=".fuzz", help="for corpora and findings")
    options, rest = arguments.parse_known_args()
    parser, corpus = PARSERS[options.parser], options.folder / options.parser
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(parser.seeds()):
        (corpus / f"seed{number}").write_bytes(seed)

    def mutate(content: bytes, most: int, seed: int) -> bytes:
        if seed % 4 == 0:
            return atheris.Mutate(content, most)
        return parser.mutate(content, random.Random(seed))[:most]

    flags = [f"-max_total_time={options.seconds}", "-timeout=30", "-max_len=200000"]
    flags += ["-len_control=0", "-mutate_depth=2", f"-artifact_prefix={corpus}-", *rest]
    flags += [str(corpus)] if all(flag.startswith("-") for flag in rest) else []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        check = lambda content: parser.check(content, Path(folder))  # noqa: E731
        atheris.Setup([sys.argv[0], *flags], check, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
