"""`jit` traces again exactly when a static argument, or the layout of a dict, has changed."""

import math
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest

import pyir
from pyir import pd
from pyir.tracing.snapshots import snapshot


@dataclass(frozen=True, slots=True)
class Frozen:
    value: object


class Plain:
    def __init__(self, value):
        self.value, self.itself = value, self

    def get(self):
        return self.value


def numbers():
    """All are equal to 0 or to 1, or are NaN."""
    ones = [1, True, 1.0, 1 + 0j, np.float32(1), np.float64(1), np.int8(1), np.True_, Decimal(1)]
    zeros = [0.0, -0.0, np.float32(0), np.float32(-0.0), Decimal("0"), Decimal("-0")]
    return [
        *ones,
        *zeros,
        float("nan"),
        -float("nan"),
        np.ones(1),
        np.ones((1, 1)),
        np.ones(1, int),
    ]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: (2, (x,)),
        lambda x: [x],
        lambda x: {"a": x},
        lambda x: SimpleNamespace(a=[x]),
    ],
)
def test_values_that_only_compare_equal_have_different_keys(wrap):
    first, again = ([snapshot(wrap(x)) for x in numbers()] for _ in range(2))
    assert len(set(first)) == len(first)
    assert first == again


def test_containers_and_their_order_count():
    values = [
        (1, 2),
        [1, 2],
        range(1, 3),
        {1, 2},
        {1.0, 2},
        {1: 0, 2: 0},
        {2: 0, 1: 0},
        {1.0: 0, 2: 0},
    ]
    values += [Frozen(1), Frozen(1.0), Frozen([1]), slice(1), slice(True), math.sin, math.cos]
    assert len(set(map(snapshot, values))) == len(values)
    assert snapshot(Frozen((1, "a"))) == snapshot(Frozen((1, "a")))


def test_jit_tells_types_and_zeros_apart():
    divided = pyir.jit(lambda x, ys: x * ys[0] // 1 if ys[0] else x / ys[0], static_argnums=1)
    found = [divided(np.array(3), (y,)) for y in (1, 1.0, 0.0, -0.0)]
    assert [(x.dtype.kind, x) for x in found] == [("i", 3), ("f", 3), ("f", np.inf), ("f", -np.inf)]


def test_jit_sees_a_change_to_a_static_argument():
    traces, holder = [], Plain([2.0])

    @pyir.jit(static_argnums=1)
    def scaled(x, get):
        traces.append(get())
        return x * get()[0]

    assert scaled(1.0, holder.get) == scaled(1.0, holder.get) == 2
    holder.value[0] = 3.0
    assert (scaled(1.0, holder.get), len(traces)) == (3, 2)


def test_jit_sees_the_order_of_a_dict():
    stacked = pyir.jit(lambda named: pd.stack(list(named.values())))
    assert stacked({"a": 1, "b": 2}).tolist() == [1, 2]
    assert stacked({"b": 2, "a": 1}).tolist() == [2, 1]
