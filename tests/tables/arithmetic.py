import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C = paddle._C_ops

INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
SPECIAL = np.float32([0, -0.0, 1, -1, 2.5, -2.5, 7, np.inf, -np.inf, np.nan])
HALVES = np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 0.49999997, 8388609, -3.7, 1e30, 0.125, 250])
# Paddle's name for each of NumPy's functions.
IN_NUMPY = {
    **{name: name for name in ["add", "subtract", "multiply", "floor_divide", "remainder"]},
    **{name: name for name in ["maximum", "minimum", "fmax", "equal", "less_equal"]},
    "greater": "greater_than",
}


def binary(names):
    return lambda x, y: [getattr(paddle, name)(x, y) for name in names.split()]


def unary(names):
    return lambda x: [getattr(paddle, name)(x) for name in names.split()]


def as_numpy(tensor):
    return tensor.numpy().view(
        tensor.dtype.name.lower().replace("fp", "float").replace("bf16", "bfloat16")
    )


def without_warnings(function):
    def reference(*tensors):
        with np.errstate(all="ignore"):
            return function(*map(as_numpy, tensors))

    return reference


def against_numpy(name, build, reference, *inputs):
    """For the dtypes that Paddle's kernels for the CPU lack."""
    options = {"reference": without_warnings(reference), "has_gradient": False, "is_traced": True}
    return row(name, build, *inputs, tolerance=1e-12, **options)


def in_dtype(dtype):
    if dtype in INTEGERS:
        held = np.iinfo(dtype)
        x, y = np.array([0, 7, -7, 100, held.min, held.max]), np.array([1, -1, 2, -3, 100])
    else:
        x, y = np.array([0, 7, -7.25, 100.5, 0.1, -1e-3]), np.array([1, -1, 2.5, -3, 0.3])
    return against_numpy(
        f"in {dtype}",
        lambda x, y: [getattr(pd, name)(x, y) for name in IN_NUMPY.values()] + [abs(x), pd.sign(x)],
        lambda x, y: [getattr(np, name)(x, y) for name in IN_NUMPY] + [abs(x), np.sign(x)],
        dynamic(x.astype(dtype)[:, None], 0),
        y.astype(dtype),
    )


def casts(*sources):
    def every(*xs):
        return [x.astype(dtype) for x in xs for dtype in ("bool", *INTEGERS, *FLOATS)]

    # 257 and 2049 are ties in bfloat16 and in float16. Narrow integers wrap.
    numbers = np.array([0, 1, -1, 0.75, -2.5, 127, 200, 257, 259, -300.7, 2049, 2051])
    whole = numbers.astype(np.int64)
    inputs = [(numbers if dtype in FLOATS else whole).astype(dtype) for dtype in sources]
    return against_numpy(f"cast from {' '.join(sources)}", every, every, *inputs)


def scales(x, factor):
    return [
        *(paddle.scale(x, 2.5, 1.5), paddle.scale(x, -3, 2, bias_after_scale=False)),
        *(paddle.scale(x, factor.detach()), paddle.clip(x, -1, 2), paddle.clip(x, min=1)),
        paddle.clip(x, max=factor.detach()),
    ]


def powers(x):
    return [paddle.pow(x, y) for y in (0, 1, 2, 3, 5, -1, -2, 0.5, -0.5, 2.5)]


def roundings(x):
    return [*unary("floor ceil trunc round sign frac")(x), C.rint(x)]


def in_place(x, y):
    names = "add_ subtract_ multiply_ divide_ floor_divide_ remainder_ copysign_ trunc_divide_"
    with_y = [getattr(C, name)(x * 1, y) for name in names.split()]
    alone = [getattr(C, f"{name}_")(x * 1) for name in ["abs", "square", "reciprocal", "floor"]]
    C.lerp_(x, y, y)
    return [*with_y, *alone, C.pow_(x, 2.0), x]


def signs(x, y):
    return [paddle.copysign(x, y), paddle.nan_to_num(x, 2.0, 3.0, -4.0)]


TIES = normal(3, 4).round(), normal(4).round()
SMALL = np.int64([[-3], [-1], [0], [1], [2], [5]])

ROWS = [
    row(
        "broadcast", binary("add subtract multiply divide remainder"), normal(3, 1), normal(2, 1, 4)
    ),
    row("ties", binary("maximum minimum fmax fmin heaviside"), *TIES),
    row(
        "copysign, logaddexp and hypot",
        binary("copysign logaddexp hypot"),
        normal(5),
        -normal(5, seed=1),
    ),
    row(
        "special values",
        binary("divide floor_divide remainder pow fmax fmin heaviside"),
        SPECIAL[:, None],
        SPECIAL,
        has_gradient=False,
    ),
    against_numpy(
        "extrema of NaN",
        lambda x, y: [pd.maximum(x, y), pd.minimum(x, y)],
        lambda x, y: [np.maximum(x, y), np.minimum(x, y)],
        SPECIAL[:, None],
        SPECIAL,
    ),
    row("signs", signs, SPECIAL, SPECIAL[::-1].copy(), has_gradient=False),
    row("pow", paddle.pow, np.exp(normal(3, 1)), normal(4)),
    row("constant powers", powers, np.exp(normal(5))),
    against_numpy(
        "constant powers of special values",
        lambda x: [x**y for y in (0.5, -0.5, -1, 3)],
        lambda x: [np.power(x, np.full_like(x, y)) for y in (0.5, -0.5, -1, 3)],
        SPECIAL[[0, 1, 2, 3, 7, 8, 9]],
    ),
    row("powers of integers", paddle.pow, SMALL[[0, 1, 3, 4, 5]], np.int64([-3, -2, 0, 1, 2, 21])),
    row(
        "division of integers",
        binary("divide floor_divide remainder copysign"),
        SMALL,
        np.int64([-2, 1, 3]),
    ),
    row("trunc_divide", C.trunc_divide, SMALL, np.int64([-2, 1, 3])),
    row("unary", unary("abs square reciprocal neg"), normal(2, 3)),
    row("roundings", roundings, np.concatenate([HALVES, SPECIAL]), tolerance=1e-40),
    row("roundings of integers", unary("floor ceil trunc round sign abs"), SMALL),
    row(
        "decimals",
        lambda x: [paddle.round(x, n) for n in (1, 2, -2)],
        np.delete(HALVES, [6, 8]),
        tolerance=1e-9,
    ),
    row("scale and clip", scales, normal(6) * 2, np.float64(0.5)),
    row("scale and clip of integers", scales, SMALL, np.int64(2)),
    against_numpy(
        "clip of uint8",
        lambda x: pd.clip(x, 3, 10**9),
        lambda x: x.clip(3, 255),
        np.uint8([0, 200]),
    ),
    # Paddle gives the weight no gradient.
    row(
        "lerp",
        paddle.lerp,
        normal(3, 1),
        normal(4),
        normal(3, 4),
        reference=lambda x, y, w: x + w * (y - x),
    ),
    row(
        "unlike floats",
        binary("add divide less_than"),
        np.float32(normal(3)),
        normal(2, 3),
        tolerance=1e-6,
    ),
    row(
        "a scalar of another dtype",
        binary("multiply subtract"),
        np.float32(normal(3)),
        normal(),
        tolerance=1e-6,
    ),
    row("bools", binary("add multiply"), np.bool_([[0], [1]]), np.bool_([0, 1])),
    row("empty", binary("add pow"), normal(0, 3), normal(3), has_gradient=False),
    row("in place", in_place, normal(5), normal(5, seed=1), has_gradient=False),
    row(
        "cast out of range",
        lambda x: [x.astype(dtype) for dtype in ("int32", "int64", "bool")],
        np.float32([3e9, -3e9, 1e30, np.nan, -np.inf]),
        has_gradient=False,
    ),
    *map(in_dtype, INTEGERS + FLOATS),
    casts("bool", *INTEGERS),
    casts(*FLOATS),
]
