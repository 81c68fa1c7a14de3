"""Random programs that Paddle saves give the outputs and the derivatives of its eager mode.

    PYIR_PROGRAMS=500 pytest tests/programs/test_random_programs.py -n auto --junitxml=report.xml

runs more of them. The report has, as properties, what each one covered.
"""

import os

import pytest
from support.random_programs import trial

import pyir

LARGE = 1000  # Ops. The few such programs take most of the time, so each runs in one form only.


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYIR_PROGRAMS", 16))))
def test_against_eager_mode(seed, tmp_path, record_property):
    order, checkpoint = 1 + (seed % 4 == 0), seed % 8 in (1, 4)
    case, covered = trial(seed, tmp_path, order, checkpoint)
    is_large = case.program.op_counts().total() > LARGE
    for resident in [seed % 2 == 0] if is_large else [True, False]:
        function = pyir.compile(case.program, resident=resident)
        case.check([function(*call) for call in case.calls])
    record_property("covered", " ".join(sorted(covered)))
