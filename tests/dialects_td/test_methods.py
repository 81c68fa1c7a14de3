"""A traced value's methods, operators and ufuncs, against NumPy's array and `paddle.Tensor`."""

import re
import warnings

import numpy as np
import pytest
from support import assert_all_close, assert_close, compiled, normal
from support.oracle import paddle

import pyir
from pyir import f32, f64, i64, pd, u8
from pyir.dialects_td.core.methods import named, ufuncs

ARRAYS = {
    "x": np.array([[4.0, 1, -7.5], [9, 2.5, 0.5]]),
    "y": np.array([[0.1, 0.7, 0.3], [0.9, 0.4, 0.2]]),
    "c": normal(2, 3, 2),
    "s": np.array([[4.0, 1], [1, 3]]),
    "v": np.array([1.5, -2.0, 0.0]),
    "i": np.array([[4, 1, -7], [9, 15, 25]], np.int32),
    "k": np.array([2, 0, 1]),
    "u": np.array([200, 100, 0], np.uint8),
    "b": np.array([[True, False, True], [False, True, True]]),
}

# NumPy and Paddle agree on these.
COMMON = """
    x.all(); b.all(1); b.any(0); x.argmax(); x.argmin(); x.argmax(1); x.argsort(); x.argsort(0)
    x.astype("int32"); x.clip(0, 3); x.clip(max=2); x.clip(); i.clip(0, 5); x.conj(); x.cumsum()
    x.cumsum(0); u.cumsum(); x.cumprod(); x.cumprod(1); x.diagonal(1); v.dot(v)
    x.flatten(); x.max(); x.max(1); x.min(axis=0); x.max((0, 1)); x.mean(); x.mean(-1); x.prod(1)
    x.reshape(3, 2); x.reshape([-1]); x.reshape(6); x.round(); y.round(1); x[:1].squeeze()
    x[:1].squeeze(0); x.sum(); x.sum(None); x.sum(0, "float32"); b.sum(1); i.sum(); s.trace()
    x.transpose(1, 0); c.transpose([2, 0, 1]); c.T; x.ndim; x.size; -x; -u; +x; abs(i); ~b; ~i
    b + b[::-1]; b * b[::-1]; b + 1; b < b[::-1]; b ^ b[::-1]; i // 2; i % -2; x % 2; i >> 1
    1 << abs(i); 2 - x; 2 / x; 2**x; x @ v; u + 100; u > 150
"""
# Paddle lacks these, or differs only by wrapping or rounding integers.
NUMPY = """
    x.sum(1, keepdims=True); x.argmax(keepdims=True); x.var(ddof=0); x.std(1, ddof=1); i.var(ddof=0)
    i.mean(); b.mean(); u.sum(); u.prod(); b.prod(0); (i * 99).cumprod(); i.trace(); b.max(0)
    b.argmax(1); x.argsort(None); x.transpose(); c.transpose(2, 0, 1); x.dot(v); x.clip(v, 5)
    x.clip(3, 1); i.clip(0.5, 3.5); u.clip(-1, 300); x.clip(np.nan, 1); x.max(out=None)
    x.flatten(order="C"); x.sum(dtype=np.float32); i.cumsum(dtype="int32"); divmod(i, -2)
    divmod(7, x); i / 2; b / 2; abs(b); 1 / -v; u < 256; u == -56; u >= -1; 300 > u; i < 2**40
    x * 2**70; u / 256; np.arange(3) - x; np.float32(2) * x; (b * 300)[0] > u; x[b]; c[b]
    x[:, b[0]]; x[..., b[1]]; x[None, b[:, 0]]; c[:, k[1:], ..., k[1:]]; x[:, ::np.int64(-1)]
    v[::k[1] - 1]; v[::k[0]]; v[:10**30]; v[-2**31:2**31 - 1]; v[u[2]]
    b.cumsum(); i & 6; b @ b.T; np.sum(x, 1); np.var(x); np.max(x); np.clip(x, 0, 1)
"""
# NumPy lacks these.
PADDLE = """
    x.var(unbiased=False); x.std(unbiased=False); x.var(1, True); x.std(0, False, True)
    x.var(correction=0); x.sum(1, True); x.sum(dim=1); x.max(1, True); x.amax(0); x.amin()
    x.sum([]); x.nansum(1); x.logsumexp(); x.logsumexp(1, True); x.norm(); x.norm(1)
    x.norm(np.inf, 1); x.norm("fro", 1); c.norm("fro", [0, 1]); x.norm(keepdim=True); x.median()
    x.median(1, True); x.nanmedian(0); x.median(1, mode="min"); x.cummax(); x.cummin(1)
    y.logcumsumexp(); x.argmax(1, True); x.argsort(0, True); x.softmax(); c.softmax(1); c.flatten(1)
    c.transpose(0, 1); c.transpose(perm=[1, 0, 2]); x.reshape(shape=[0, -1, 1]); x.split(3, 1)
    x.split([1, 2], 1); x.expand(2, 2, 3); x.tile([2]); x.repeat_interleave(2)
    x.repeat_interleave(k, 1); x.scale(2.0, 1.0); b.nonzero(as_tuple=False)
    b.nonzero(as_tuple=True); i.divide(i + 1); i.reciprocal(); y.pow(x); x.pow(2); s.addmm(s, s)
    s[None].baddbmm(s[None], s[None]); c.as_complex().as_real(); c.as_complex().real()
    c.as_complex().imag(); k.bincount(); c.bmm(c.transpose(1, 2)); x.cast("int64"); s.cholesky()
    s.cholesky_solve(s.cholesky()); x.cross(y); v.diag(); x.diag(1); x.diag_embed(); x.dist(y)
    v.expand_as(x); s.fill_diagonal_tensor(v[:2]); x.flip(0); x.reverse([1]); v.gather(k)
    x.gather(k, 1); v.gather_nd(k[:, None]); v.index_put((k[:2],), v[1:]); x.roll(1); x.roll(1, 0)
    x.index_sample(k[None].tile([2, 1])); v.index_select(k); s.inverse(); s.kron(s); x.kthvalue(2)
    x.lerp(y, 0.25); x.masked_fill(b, 2.0); x.masked_select(b); x.matmul(y, False, True)
    s.matrix_power(2); i.mode(); b[:, :2].cast("float64").multinomial(); x.mv(v); y.polygamma(1)
    x.put_along_axis(k[None, 1:2], y[:, :1], 1); x.take_along_axis(k[None], 1)
    x.renorm(2.0, 0, 1.0)
    v.scatter(k, v); v.scatter_nd_add(k[:, None], v); s.slogdet(); s.solve(s * s); x.topk(2)
    x.tril(); x.triu(1); x.unbind(); x.unstack(1); x.unsqueeze(1); b.where(x, y); i.bitwise_not()
    b.logical_not(); y.logit(); (y + 1).acosh(); x.detach()
"""
UNARY = """
    abs acos angle asin asinh atan atanh ceil cos cosh digamma erf erfinv exp expm1 floor gammaln
    is_empty isfinite isinf isnan lgamma log log10 log1p log2 numel rsqrt sigmoid sign sin sinh
    sqrt square stanh tan tanh trunc
"""
ON_FLOATS = """
    add allclose atan2 copysign equal equal_all fmax fmin greater_equal greater_than heaviside
    isclose less_equal less_than logical_and logical_or logical_xor maximum minimum multiply
    not_equal remainder subtract
"""
ON_INTEGERS = (
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift floor_divide"
)


def listed(text):
    return re.split(r"\s*[;\n]\s*", text.strip())


OF_PADDLE = [
    *listed(PADDLE),
    *(f"y.{name}()" for name in UNARY.split()),
    *(f"x.{name}(y)" for name in ON_FLOATS.split()),
    *(f"i.{name}(i % 3 + 1)" for name in ON_INTEGERS.split()),
]


def evaluated(expression, values):
    with warnings.catch_warnings(action="ignore"):
        result = eval(expression, {"np": np, "pd": pd, **values})
    return list(result) if isinstance(result, list | tuple) else [result]


def run(expressions):
    def function(**values):
        return [evaluated(expression, values) for expression in expressions]

    return pyir.jit(function, threads=1)(**ARRAYS)


def assert_agree(expression, results, expected):
    """The libraries differ in the widths of numbers, so only the kinds must be the same."""
    assert len(results) == len(expected), expression
    for result, wanted in zip(results, map(np.asarray, expected), strict=True):
        kinds = {x.dtype.kind.replace("u", "i") for x in (result, wanted)}
        assert (result.shape, len(kinds)) == (wanted.shape, 1), expression
        tolerance = 1e-6 if result.dtype.kind == "f" else 0
        np.testing.assert_allclose(result, wanted, tolerance, 1e-12, err_msg=expression)


def test_methods_and_operators_mean_what_both_libraries_mean():
    tensors = {name: paddle.to_tensor(array) for name, array in ARRAYS.items()}
    cases = {
        **dict.fromkeys(listed(COMMON), (ARRAYS, tensors)),
        **dict.fromkeys(listed(NUMPY), (ARRAYS,)),
        **dict.fromkeys(OF_PADDLE, (tensors,)),
    }
    for (expression, libraries), results in zip(cases.items(), run(cases), strict=True):
        for values in libraries:
            assert_agree(expression, results, evaluated(expression, values))


def test_every_method_is_compared():
    text = " ".join([COMMON, NUMPY, *OF_PADDLE])
    methods = named.members()
    known = {name for name in [*dir(np.ndarray), *dir(paddle.Tensor)] if not name.endswith("_")}
    assert [name for name in known if name in methods and f".{name}(" not in text] == []


def test_activations_are_methods():
    x = ARRAYS["x"]
    assert_close(pyir.jit(lambda x: x.relu().leaky_relu(0.5))(x), np.maximum(x, 0))


def compare_ufuncs(library, names):
    floats = np.array([0.3, 1e-9, -0.0, 0.0, -2.5, 1.5, np.inf, -np.inf, np.nan])
    samples = [floats, np.array([3, 1, 2, 7]), np.array([True, False, True])]
    cases = []
    for ufunc in (getattr(library, name) for name in names):
        for i, x in enumerate(samples):
            with np.errstate(all="ignore"):
                try:
                    expected = ufunc(*[x, x[::-1]][: ufunc.nin])
                except TypeError:
                    continue
            if np.asarray(expected).dtype in (bool, np.int64, np.float64):
                cases.append((ufunc, i, expected))
    cases = [(f, i, y) for f, i, y in cases if (f, i) != (np.reciprocal, 1)]
    function = pyir.jit(
        lambda xs: [ufunc(*[xs[i], xs[i][::-1]][: ufunc.nin]) for ufunc, i, _ in cases], threads=1
    )
    for (ufunc, i, expected), result in zip(cases, function(samples), strict=True):
        result, expected, label = np.asarray(result), np.asarray(expected), f"{ufunc} {samples[i]}"
        assert result.dtype == expected.dtype, label
        np.testing.assert_allclose(result, expected, rtol=1e-9, err_msg=label)


def test_numpys_ufuncs():
    compare_ufuncs(np, ufuncs._NUMPY)


def test_scipys_ufuncs():
    compare_ufuncs(pytest.importorskip("scipy.special"), ufuncs._SCIPY)


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        ("x.var(); x.std(1); x.nonzero(); x.transpose(0, 1); s.dot(s); x.sum(())", "disagree"),
        ("i.round(-1)", "disagree"),
        ("x.sum(where=b); x.max(initial=0); x.flatten(order='F'); x.sum(out=x)", "unexpected"),
        ("x.var(unbiased=True, ddof=0); x.std(0, np.float32)", "only one of"),
        ("x.sum(axis=0, dim=1); x.sum(0, axis=1); pd.sum(x, 0, axis=1)", "two|twice|multiple"),
        ("pd.exp(x, out=x); x.exp(where=b)", "no operand or attribute"),
        ("c.softmax(); x.norm(axis=[0, 1]); x.norm('nuc')", "needs an axis|Frobenius"),
        ("u + 256; u * -1; u // 256; u.maximum(300); pd.where(u > 0, u, -1)", "does not fit uint8"),
        ("u.at[0].set(256)", "does not fit uint8"),
        ("-b; b - b; b // b; b % b; b**b; b << b; np.subtract(b, b)", "bool"),
        ("1 in x", r"\(x == y\)\.any"),
        ("round(x)", r"x\.round"),
        ("x.item(); x.tolist(); int(v[0])", "cannot become"),
        ("v[b[0, :2]]; x[b[0]]; x[b.T]; x.at[b[:1]].set(0); c[:, b]", "a mask and its axes"),
        ("x[True]; x[b[0, 0]]; x[1.0]; x[v]", "an index must be"),
        ("np.add.reduce(x); np.cbrt(x); np.frompyfunc(abs, 1, 1)(x)", "cannot take a traced"),
        ("np.sin(x, dtype='float32'); np.sin(x, out=np.ones(3)); np.reciprocal(i)", "cannot|gives"),
    ],
)
def test_what_has_no_agreed_meaning_is_refused(expressions, message):
    for expression in listed(expressions):
        with pytest.raises(pyir.ProgramError, match=message):
            pyir.trace(lambda e=expression, **values: evaluated(e, values), **ARRAYS)


def test_an_op_that_differs_from_the_method_of_its_name_is_no_method():
    with pytest.raises(AttributeError, match=r"write pd\.unique"):
        pyir.trace(lambda x: x.unique(), f64[3])


def test_masks_and_numbers_are_checked_when_only_run_time_knows_them():
    select = compiled(lambda x, y: x[y > 0], f64[None], f64[None], threads=1)
    with pytest.raises(pyir.ExecutionError, match="a mask and its axes"):
        select(np.ones(3), np.ones(2))
    pixels, compare = ARRAYS["u"], pyir.jit(lambda x, n: (x < n, x // n), threads=1)
    assert_all_close(compare(pixels, 150), [pixels < 150, pixels // 150])
    with pytest.raises(pyir.ExecutionError, match="does not fit uint8"):
        compare(pixels, 300)
    assert compiled(lambda x: x < x.shape[0], u8[None])(np.full(300, 255, np.uint8))[0].all()


def test_ops_have_the_defaults_of_paddles_api():
    x = ARRAYS["x"]
    expressions = """
        pd.flatten(x); pd.argmax(x); pd.argmin(x, 0); pd.repeat_interleave(x, 2); pd.amax(x, 1)
        pd.fft_c2r(pd.fft_r2c(x[:, :2], 1), 1); pd.sum(x, None); pd.dropout(x, is_test=True)[0]
    """
    expected = [x.ravel(), x.argmax(), x.argmin(0), x.repeat(2), x.max(1), x[:, :2], x.sum(), x]
    assert_all_close([result for (result,) in run(listed(expressions))], expected)


def test_an_absent_attribute_keeps_the_default_of_the_ir():
    program = pyir.parse("""
        func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
          %y = "pd.flatten"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
          return %y : tensor<2x3xf32>
        }""")
    assert program.signature.outputs[0].shape == (2, 3)


def on_extents(x, cond, where, loop):
    n, m = x.shape
    is_empty = n == 0
    return [
        *(is_empty, n != m, ~is_empty if loop else not is_empty, is_empty | (m > 2)),
        *((n == 2) & (x > 0), (x > 0) | is_empty, (n == 2) ^ (m == 3), (n < m) == (m > 2)),
        *((n == 2) * x, x + is_empty, (n == 2) + (m == 3), (n == 2) * 0.5, (n == 2) / 2, n / m),
        *(x / m, n == 2.0, x[:, 0] == n, np.arange(3) == n, np.arange(3) < n),
        where(is_empty, x, -x),
        where(x > 0, n == 2, m == 2),
        cond(is_empty, lambda: n == m, lambda: True),
        cond(n != 2, lambda: 1.5, lambda: m),
        loop(lambda y: y.shape[0] != 0, lambda y: y[1:], x) if loop else x[:0],
        loop(lambda go, y: go, lambda go, y: (y.shape[0] > 1, y[1:]), (~is_empty, x))[1]
        if loop
        else x[:0],
    ]


def test_comparisons_of_open_extents_work_as_booleans():
    function = compiled(
        lambda x: on_extents(x, pd.cond, pd.where, pd.while_loop), f32[None, None], threads=1
    )
    for x in (normal(2, 3, dtype=np.float32), np.zeros((0, 2), np.float32)):
        expected = on_extents(x, lambda c, f, g: f() if c else g(), np.where, None)
        expected[-3] = float(expected[-3])
        assert_agree(str(x.shape), function(x), expected)


@pytest.mark.parametrize("test", [lambda n: n == 0, lambda n: n, lambda n: n in (1, 2)])
def test_python_cannot_branch_on_an_open_extent(test):
    with pytest.raises(pyir.ProgramError, match=r"write pd\.cond"):
        pyir.trace(lambda x: x if test(x.shape[0]) else -x, i64[None])
