"""Transposes pass through reshapes and elementwise ops, and the results stay NumPy's."""

import math

import numpy as np
import pytest
from support import assert_all_close, normal

import pyir
from pyir import pd


def regrouped(shape, random):
    """The same size, with some axes merged or split, and some of extent 1."""
    primes = [p for n in shape for p in {1: [], 4: [2, 2], 6: [2, 3], 18: [3, 6]}.get(n, [n])]
    cuts = sorted(random.integers(0, len(primes) + 1, random.integers(0, 5)))
    return [math.prod(primes[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


def random_moves(shape, random):
    moves = []
    for _ in range(3):
        order = random.permutation(len(shape)).tolist()
        moves.append((order, shape := regrouped([shape[axis] for axis in order], random)))
    return moves


def moved(library, x, moves):
    for order, shape in moves:
        x = library.reshape(library.transpose(x, order), [-1, *shape[1:]]) * 2
    return x


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_random_transposes_and_reshapes(is_dynamic):
    random = np.random.default_rng(int(is_dynamic))
    shapes = [random.choice([1, 4, 5, 6, 18], random.integers(1, 5)).tolist() for _ in range(40)]
    plans = [random_moves(shape, random) for shape in shapes]
    arguments = [normal(*shape, dtype="float32") for shape in shapes]
    specs = [pyir.f32[(None if is_dynamic else first, *rest)] for first, *rest in shapes]

    def move_all(library, xs):
        return [moved(library, x, moves) for x, moves in zip(xs, plans, strict=True)]

    function = pyir.compile(pyir.trace(lambda *xs: move_all(pd, xs), *specs))
    assert_all_close(function(*arguments), move_all(np, arguments))
