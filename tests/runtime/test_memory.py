"""What a call needs of the heap and of its thread's stack stays bounded."""

import subprocess
import sys

import numpy as np
import pytest
from support import compiled

from pyir import f32, pd


def with_an_array(x):
    items = pd.fori_loop(0, 3, lambda _, xs: pd.array_write(xs, x + 1), pd.create_array("float32"))
    return pd.array_read(items, 2)


@pytest.mark.parametrize("f", [lambda x: x + 1, with_an_array])
def test_results_on_both_sides_of_a_large_block(f):
    function, random = compiled(f, f32[None], threads=1), np.random.default_rng(0)

    for size in random.choice([0, 1, 15, 17, 500, 5000, 8191, 8192, 9000, 40_000], 5000):
        x = np.arange(size, dtype="f")
        assert np.array_equal(function(x)[0], x + 1)
    assert sum(block.nbytes for block in function._runner._blocks.values()) < 2e6


ON_A_SMALL_STACK = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pyir

def steps(x, w, large):
    for _ in range(130):
        x = pyir.pd.relu(x @ w)
    return x, large @ large

arguments = np.ones((8, 16), "f"), np.eye(16, dtype="f"), np.ones((300, 300), "f")
function = pyir.compile(pyir.trace(steps, *arguments), threads=2, resident=sys.argv[1] == "True")
threading.stack_size(64 * 1024)
x, product = ThreadPoolExecutor().submit(function, *arguments).result()
assert (x == 1).all() and (product == 300).all()
"""


@pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])
def test_a_long_program_runs_on_a_small_stack(resident):
    subprocess.run([sys.executable, "-c", ON_A_SMALL_STACK, str(resident)], check=True)
