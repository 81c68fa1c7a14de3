"""Check that other tools get the right results from what pyir writes.

Paddle and IREE's runtime run in processes of their own, which never import pyir. The tests check a
sample in this way; everything takes a while.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import CASES, exchange
from support.recorded import NAMES, Case

CHECKS = {
    "linalg": exchange.check_linalg,
    "linalg-grad": partial(exchange.check_linalg, is_backward=True),
    "paddle": exchange.check_paddle,
    "mlir-opt": exchange.check_mlir_opt,
    "irdl": exchange.check_irdl,
}


def fault_of(check):
    """What goes wrong in `check(folder)`, if anything."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch))
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:500]
    return None


def recorded_cases(options):
    for folder in options.folders or [CASES / name for name in NAMES]:
        case = Case(str(folder.resolve()))
        if options.check != "linalg-grad" or case.wrt:
            yield folder.name, fault_of(partial(CHECKS[options.check], case))


def in_batches(makers, size):
    """`makers` maps a name to a function that makes a trial, given a folder."""
    names = list(makers)
    for start in range(0, len(names), size):
        batch = names[start : start + size]
        fault = fault_of(partial(_check_batch, [makers[name] for name in batch]))
        if not fault or len(batch) == 1:
            yield from ((name, fault) for name in batch)
            continue
        alone = dict(in_batches({name: makers[name] for name in batch}, 1))
        yield from alone.items()
        if not any(alone.values()):
            yield f"together: {', '.join(batch)}", fault


def _check_batch(makers, folder):
    exchange.check_together([make(folder) for make in makers], folder)


def table_rows(options):
    from support.rows import tables

    exported = tables(has_lapack=False)
    rows = {f"{table}:{row.name}": row for table, rows in exported.items() for row in rows}
    for shapes in ("static", "dynamic"):
        makers = {
            f"{shapes} {name}": partial(row.trial, shapes == "dynamic")
            for name, row in rows.items()
        }
        chosen = {name: make for name, make in makers.items() if options.text in name}
        yield from in_batches(chosen, options.together)


def random_programs(options):
    from support.random_programs import trial

    def make(seed, order, folder):
        return trial(seed, folder, order)[0]

    for order in (0, 1):
        seeds = range(options.count)
        makers = {f"program {seed}, order {order}": partial(make, seed, order) for seed in seeds}
        yield from in_batches(makers, options.together)


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="check", required=True)
    for name in CHECKS:
        cases = commands.add_parser(name, help="on recorded cases")
        cases.add_argument("folders", nargs="*", type=Path, help="default: all of tests/cases")
        cases.set_defaults(run=recorded_cases)
    rows = commands.add_parser("rows", help="the op tables under stock IREE, with gradients")
    rows.add_argument("text", nargs="?", default="", help="only rows whose name contains this")
    programs = commands.add_parser("programs", help="random control flow under stock IREE")
    programs.add_argument("count", nargs="?", type=int, default=16)
    for command, run, together in ((rows, table_rows, 6), (programs, random_programs, 2)):
        command.add_argument("--together", type=int, default=together, help="in one program")
        command.set_defaults(run=run)
    return parser.parse_args()


def main() -> int:
    options, faults = parse(), []
    for name, fault in options.run(options):
        print(f"{name}: {fault or 'ok'}", flush=True)
        faults.append(fault)
    print(f"{options.check}: {faults.count(None)} of {len(faults)} pass")
    return 1 if any(faults) else 0


if __name__ == "__main__":
    sys.exit(main())
