"""Damaged files, made from seeds: the short form of scripts/fuzz.py."""

import random

import pytest
from support.fuzzing import PARSERS

COUNTS = {"json": 300, "mlir": 300, "mlirbc": 15}


@pytest.mark.parametrize("name", PARSERS)
def test_only_pyir_errors_come_out(name, tmp_path):
    parser = PARSERS[name]
    seeds, refused = parser.seeds(), 0
    assert any(parser.check(seed, tmp_path) for seed in seeds)
    for number in range(COUNTS.get(name, 100)):
        draw = random.Random(number)
        refused += not parser.check(parser.mutate(draw.choice(seeds), draw), tmp_path)
    assert refused
