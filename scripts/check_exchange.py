"""Check that other tools get the recorded results from what pyir writes.

Each case is a folder as under tests/cases. Paddle and IREE's runtime run in processes of their own,
which never import pyir. The tests check a few cases in this way; all of them take a while.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import CASES, exchange
from support.recorded import NAMES, Case

CHECKS = {
    "linalg": exchange.check_linalg,
    "linalg-grad": lambda case, folder: exchange.check_linalg(case, folder, is_backward=True),
    "paddle": exchange.check_paddle,
    "mlir-opt": exchange.check_mlir_opt,
    "irdl": exchange.check_irdl,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("folders", nargs="*", type=Path, help="default: all of tests/cases")
    options = parser.parse_args()
    passed = failed = 0
    for folder in options.folders or [CASES / name for name in NAMES]:
        case = Case(str(folder.resolve()))
        if options.check == "linalg-grad" and not case.wrt:
            continue
        try:
            with tempfile.TemporaryDirectory() as scratch:
                CHECKS[options.check](case, Path(scratch))
        except Exception as error:
            failed += 1
            print(f"{folder.name}: {' '.join(str(error).split())[:500]}", flush=True)
        else:
            passed += 1
            print(f"{folder.name}: ok", flush=True)
    print(f"{options.check}: {passed} of {passed + failed} cases pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
