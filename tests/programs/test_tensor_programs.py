"""Random tensor programs agree with NumPy, element by element, at special values and at any size.

`PYIR_TENSOR_ROUNDS=10` runs ten times as many.
"""

import os
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from support import compiled
from support import tensor_programs as programs
from support.enclosures import Enclosure

from pyir import dialects_td, f32, lowering, pd, transforms

ROUNDS = int(os.environ.get("PYIR_TENSOR_ROUNDS", "1"))
THRESHOLDS = programs.thresholds()
NARROW = [n + step for n in THRESHOLDS if n <= 64 for step in (-1, 1)]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def run(steps, x, side=0):
    return reduce(lambda x, step: step[side](x), steps, x)


def compare(steps, x, found):
    """Return how many elements the reference could decide."""
    wanted = run(steps, Enclosure.exact(x), side=1)
    assert found.shape == wanted.value.shape, f"for the shape {x.shape}"
    wrong = wanted.mismatches(found)
    assert not wrong.any(), (
        f"for the shape {x.shape}, at {np.argwhere(wrong)[:3].tolist()}: {found[wrong][:3]} is"
        f" not within {wanted.error[wrong][:3]} of {wanted.value[wrong][:3]}"
    )
    return np.count_nonzero(np.isfinite(wanted.value) & np.isfinite(wanted.error))


def check(chains, specs, calls, random, **options):
    """Compile the chains as one program, and call it with each list of shapes."""
    function = compiled(lambda *xs: list(map(run, chains, xs)), *specs, threads=2, **options)
    decided = 0
    for shapes in calls:
        for make in (programs.floats, lambda random, shape: random.standard_normal(shape, "f")):
            inputs = [make(random, shape) for shape in shapes]
            decided += sum(map(compare, chains, inputs, function(*inputs)))
    assert decided


def sides(threshold):
    """Counts on both sides of a threshold, be it one of elements or of their bytes."""
    return sorted({max(threshold // unit + step, 1) for unit in (1, 4) for step in (-1, 1)})


@pytest.mark.parametrize("package", [dialects_td, transforms, lowering], ids=lambda x: x.__name__)
def test_the_thresholds_of_every_module_are_found(package):
    """A folder without `__init__.py` would be passed over."""
    root, wanted = Path(package.__path__[0]), set()
    for file in root.rglob("*.py"):
        wanted.update(
            map(int, re.findall(r"(?m)^[A-Z_]+ = (\d+)(?:  #|$)", file.read_text("utf-8")))
        )
    wanted = {n for n in wanted if 2 <= n <= programs.LARGEST_THRESHOLD}
    assert wanted and wanted <= set(THRESHOLDS)


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_static_sizes_beside_a_threshold(threshold, round):
    """The threshold is met by the rows, the columns or the whole size, in turn."""
    random, shapes = np.random.default_rng([threshold, round]), []
    role, other = (THRESHOLDS.index(threshold) + round) % 3, int(random.choice([2, 3, 8]))
    role = 2 if threshold > 2**16 else role
    for step in (-1, 1):
        count, rows = threshold + step, max(threshold // other + step, 1)
        shapes.append([(count, other), (other + 4, count), (rows, other)][role])
    widths = [n for n in NARROW if n * threshold <= 2**22] or [other]
    chains = [programs.matrix_chain(random, columns, widths, 5) for _, columns in shapes]
    check(chains, [f32[shape] for shape in shapes], [shapes], random, resident=round % 2 == 0)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_open_sizes_beside_every_threshold(seed):
    random = np.random.default_rng([1, seed])
    columns = int(random.choice([1, 2, 3]) if seed % 2 else random.choice(NARROW))
    chain = programs.matrix_chain(random, columns, [1, 2, columns], 6)
    counts = sorted({0, 1, *(n for t in THRESHOLDS for n in sides(t) if n * columns <= 2**20)})
    calls = [[(n, columns)] for n in counts]
    check([chain], [f32[None, columns]], calls, random, resident=seed % 4 < 3)


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_long_chains_of_open_extents(seed):
    random = np.random.default_rng([2, seed])
    calls = [[(n, 2)] for n in (0, 1, 2, 9, 33, 100)]
    check([programs.slicing_chain(random, 24)], [f32[None, 2]], calls, random)


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_images(seed):
    random = np.random.default_rng([3, seed])
    channels = int(random.choice([3, 5, 15, 17, 32]))
    chain = programs.image_chain(random, channels, [1, 7, 15, 16, 17, 32, 33, 65], 3)
    shapes = [(1 + seed % 2, channels, *random.integers(1, 30, 2)) for _ in range(3)]
    spec = f32[None, channels, None, None] if seed % 3 else f32[tuple(map(int, shapes[0]))]
    calls = [[shape] for shape in (shapes if seed % 3 else shapes[:1] * 3)]
    check([chain], [spec], calls, random)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_integers_wrap_at_every_size(seed):
    """Scalars that a loop carries are computed on the host, and 32 elements are still tracked."""
    random, dtype = np.random.default_rng([4, seed]), (np.int64, np.int32)[seed % 4 == 3]
    chain = programs.integer_chain(random, dtype, 8)

    def apply(xp, x):
        return reduce(lambda y, step: step(xp, y, x), chain, x)

    def one_by_one(x):
        def body(i, item, out):
            return i + 1, x[(i + 1) % 33], out.at[i].set(apply(pd, item))

        return pd.while_loop(lambda i, *_: i < 33, body, (0, x[0], x))[2]

    def all_ways(x):
        return apply(pd, x), one_by_one(x), pd.concat([apply(pd, x[:32]), apply(pd, x[32:])])

    function = compiled(all_ways, np.zeros(33, dtype), threads=1)
    for _ in range(10):
        x = programs.integers(random, 33, dtype)
        for found in function(x):
            np.testing.assert_array_equal(found, apply(np, x))
