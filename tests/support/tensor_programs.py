"""Random chains of tensor ops. A step is a pair of functions: for pyir, and for the reference."""

import importlib
import pkgutil
from functools import cache, partial

import numpy as np

from pyir import dialects_td, lowering, pd, transforms
from support import enclosures as e
from support import numpy_ops
from support.enclosures import Enclosure

SPECIALS = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-40, -3e-39, 1e-20, 1e9, -1e25, 3e38])
LARGEST_THRESHOLD = 2**22


@cache
def thresholds():
    """The integer constants of the packages that choose rewrites and kernels by a size."""
    found = set()
    for package in (dialects_td, transforms, lowering):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            members = vars(importlib.import_module(module.name)).items()
            found.update(x for name, x in members if name.isupper() and type(x) is int)
    return sorted(n for n in found if 2 <= n <= LARGEST_THRESHOLD)


def floats(random, shape):
    """Mostly ordinary numbers, with a few special ones and perhaps a run of zeros."""
    x = random.standard_normal(shape, np.float32)
    if x.size and random.random() < 0.3:
        start = random.integers(x.size)
        x.reshape(-1)[start : start + x.size // 3] = 0
    if x.size:
        count = random.integers(3)
        x.reshape(-1)[random.integers(x.size, size=count)] = random.choice(SPECIALS, count)
    return x


def _weights(random, *shape, depth=1):
    signs = random.choice([-1, 1], shape)
    return (signs * random.uniform(0.2, 1.5, shape) / depth**0.5).astype(np.float32)


def _moving(move):
    """A step that only moves elements. `move` takes the library too."""
    return partial(move, pd), lambda x: x.moved(partial(move, np))


def _elementwise(random, shape):
    """`shape` is that of a weight which broadcasts."""
    w, b = _weights(random, *shape), _weights(random, *shape)
    scale, shift, zero = Enclosure.exact(w), Enclosure.exact(b), Enclosure.exact(0)
    return [
        (pd.relu, lambda x: e.maximum(x, zero)),
        (pd.tanh, partial(e.contraction, np.tanh)),
        (abs, partial(e.contraction, np.abs)),
        (lambda x: x * w + b, lambda x: e.add(e.multiply(x, scale), shift)),
        (lambda x: x * pd.tanh(x), lambda x: e.multiply(x, e.contraction(np.tanh, x))),
        (
            lambda x: pd.where(x > 0, x + b, x * w),
            lambda x: e.where_positive(x, e.add(x, shift), e.multiply(x, scale)),
        ),
    ]


def _along_rows():
    """These change the first extent, in ways that nest deeply where it is open."""

    def neighbours(combine):
        return lambda x: combine(x.moved(lambda a: a[1:]), x.moved(lambda a: a[:-1]))

    return [
        (lambda x: x[1:] + x[:-1], neighbours(e.add)),
        (lambda x: pd.maximum(x[1:], x[:-1]), neighbours(e.maximum)),
        _moving(lambda xp, x: x[::-1]),
        _moving(lambda xp, x: xp.concat([x[1::2], x[::2]])),
        _moving(lambda xp, x: xp.concat([x[-2:], x[:-1]])),
        _moving(lambda xp, x: x[xp.arange(x.shape[0]) * 2 // 3]),
    ]


def _matrix_step(random, columns, width):
    """A step on rows of `columns` elements, and how many it leaves: those, or `width`."""
    axis, kind = int(random.integers(2)), random.random()
    if kind < 0.25:
        w = _weights(random, columns, width, depth=columns)
        return (lambda x: x @ w, lambda x: e.product(np.matmul, x, w)), width
    total = partial(np.sum, axis=axis, keepdims=True)
    reductions = [
        (lambda x: x + pd.sum(x, axis, keepdim=True), lambda x: e.add(x, e.summed(total, x))),
        (lambda x: pd.cumsum(x, axis), partial(e.summed, partial(np.cumsum, axis=axis))),
        (lambda x: pd.softmax(x, -1), e.softmax),
        _moving(lambda xp, x: x.T[::-1].T),
    ]
    steps = reductions if kind < 0.5 else _elementwise(random, [columns]) + _along_rows()
    return steps[random.integers(len(steps))], columns


def matrix_chain(random, columns, widths, length):
    steps = []
    for _ in range(length):
        step, columns = _matrix_step(random, columns, int(random.choice(widths)))
        steps.append(step)
    return steps


def slicing_chain(random, length):
    steps = _along_rows()
    return [steps[i] for i in random.integers(len(steps), size=length)]


def image_chain(random, channels, widths, length):
    steps = []
    for _ in range(length):
        size, stride = int(random.choice([1, 3, 3, 5])), int(random.choice([1, 1, 1, 2]))
        groups = channels if random.random() < 0.25 else 1
        outputs = channels if groups > 1 else int(random.choice(widths))
        depth = channels // groups
        w = _weights(random, outputs, depth, size, size, depth=depth * size * size)
        settings = {"strides": [stride] * 2, "paddings": [size // 2] * 2, "groups": groups}
        times = partial(numpy_ops.conv2d, **settings)
        reference = partial(e.product, times, weights=w, share=e.CONVOLUTION_ERROR)
        steps.append((partial(pd.conv2d, filter=w, **settings), reference))
        after, channels = _elementwise(random, [outputs, 1, 1]), outputs
        steps.append(after[random.choice([0, 0, 0, 3, 3, 1, 5])])
    return steps


def integers(random, count, dtype):
    limits = np.iinfo(dtype)
    edges = np.array([limits.min, limits.max, limits.max // 2 + 1, 0, 1, -1, 46341], dtype)
    any_size = random.integers(limits.min, limits.max, count, dtype)
    any_size >>= random.integers(0, limits.bits, count, dtype)
    return np.where(random.random(count) < 0.3, random.choice(edges, count), any_size)


def integer_chain(random, dtype, length):
    """Functions of a library, the last result and the first input. NumPy's results are exact."""

    def step():
        limits = np.iinfo(dtype)
        k = dtype(max(1, random.integers(limits.max) >> random.integers(limits.bits)))
        steps = [
            lambda xp, x, y: x * k + y,
            lambda xp, x, y: x * k // k,
            lambda xp, x, y: x % k - y,
            lambda xp, x, y: x // k + x,
            lambda xp, x, y: x * x,
            lambda xp, x, y: abs(x) - k,
            lambda xp, x, y: xp.maximum(x + k, x),
            lambda xp, x, y: xp.minimum(x, y) * xp.minimum(x, k),
            lambda xp, x, y: xp.where(x + k > y, x, y - k),
            lambda xp, x, y: xp.where(x * k >= 0, x + 1, y),
            lambda xp, x, y: y // (x | 1),
        ]
        return steps[random.integers(len(steps))]

    return [step() for _ in range(length)]
