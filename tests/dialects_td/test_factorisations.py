"""Factorisations by LAPACK: complex numbers, higher derivatives, and matrices that have none."""

import numpy as np
import pytest
from support import assert_all_close, assert_close, compiled, exchange, normal

import pyir
from pyir import pd

OPEN = pyir.TensorSpec("x", np.dtype(np.float64), (None, None, None))


def invariants(x, svd, qr, eigh, eig, lstsq, conj):
    """Functions of the factors of a tall matrix that depend on no choice of phase or order."""
    square = x[:3]
    (u, s, vh), (q, r), (w, v) = svd(x), qr(x), eigh(square + conj(square.T))
    values, vectors = eig(square)
    return [
        (u * s**2) @ vh,
        q * r[0, 1],
        (v * w**2) @ conj(v.T),
        (vectors * values**2) @ conj(vectors.T),
        lstsq(x[:, :2], x[:, 2:]),
        lstsq(x.T[:2], square[:2]),
    ]


def total(matrices, real):
    return sum(real(a * normal(*a.shape) * (1 + 2j)).sum() for a in matrices)


def by_pyir(x):
    functions = pd.svd, pd.qr, pd.eigh, pd.eig, lambda a, b: pd.lstsq(a, b)[0], pd.conj
    return total(invariants(x, *functions), pd.real)


def by_numpy(x):
    linalg = np.linalg
    svd, lstsq = lambda a: linalg.svd(a, False), lambda a, b: linalg.lstsq(a, b)[0]
    return total(invariants(x, svd, linalg.qr, linalg.eigh, linalg.eig, lstsq, np.conj), np.real)


@pytest.mark.parametrize("is_complex", [False, True], ids=["real", "complex"])
def test_two_derivatives_are_those_of_numpys_results(is_complex):
    x, direction = (normal(4, 3, 2, seed=seed) for seed in (1, 2))

    def value(x):
        return by_pyir(pd.as_complex(x) if is_complex else x[..., 0])

    def slope(x):
        return (pyir.grad(value)(x) * direction).sum()

    def derivatives(x):
        found, gradient = pyir.value_and_grad(slope)(x)
        return value(x), found, (gradient * direction).sum()

    step = 1e-4
    points = (x + step * i * direction for i in (-1, 0, 1))
    low, middle, high = (by_numpy(x @ [1, 1j] if is_complex else x[..., 0]) for x in points)
    wanted = middle, (high - low) / (2 * step), (high - 2 * middle + low) / step**2
    np.testing.assert_allclose(compiled(derivatives, x)(x), wanted, rtol=1e-5)


@pytest.fixture(scope="module")
def by_number():
    """One compile of every op. Each gives its results flat, and together."""

    def flat(results):
        parts = (pd.as_real(x) if x.is_complex else x.astype("float64") for x in results)
        return pd.concat([pd.reshape(x, [x.size]) for x in parts])

    def choose(number, x):
        ops = [
            lambda: pd.svd(x, full_matrices=True),
            lambda: pd.eigh(x),
            lambda: pd.eig(x),
            lambda: pd.lstsq(x, x, driver="gelsd")[:1],
            lambda: [pd.matrix_rank(x)],
            lambda: pd.lstsq(x, x, driver="gels")[:1],
            lambda: pd.qr(x, "complete"),
        ]

        def pick(i):
            if i == len(ops) - 1:
                return flat(ops[i]())
            return pd.cond(number == i, lambda: flat(ops[i]()), lambda: pick(i + 1))

        return pick(0)

    function = compiled(choose, np.int64(0), OPEN)
    names = ["svd", "eigh", "eig", "lstsq", "matrix_rank", "gels", "qr"]
    return lambda name, x: function(np.int64(names.index(name)), np.asarray(x, float))[0]


@pytest.mark.parametrize("name", ["svd", "eigh", "eig", "lstsq", "matrix_rank"])
@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_a_number_that_is_not_finite_is_an_error(by_number, name, number):
    x = normal(2, 30, 30)
    x[1, 7, 3] = number
    with pytest.raises(pyir.ExecutionError, match=rf"pd\.{name} .*holds a NaN or an infinity"):
        by_number(name, x)
    assert np.isfinite(by_number(name, x[:1])).all()


@pytest.mark.parametrize(
    ("name", "shape"),
    [("svd", (4, 3)), ("qr", (4, 3)), ("qr", (2, 3)), ("eigh", (3, 3)), ("eig", (3, 3))],
)
def test_many_small_matrices_give_what_each_gives_alone(by_number, name, shape):
    """The last result of the last matrix comes last."""
    x = normal(515, *shape)
    together, alone = by_number(name, x), by_number(name, x[-1:])
    assert together.size == len(x) * alone.size
    assert_close(together[-6:], alone[-6:], normwise=True)
    if name != "qr":
        x[-1, -1, 0] = np.nan
        with pytest.raises(pyir.ExecutionError, match="holds a NaN"):
            by_number(name, x)


def test_eigh_reads_one_triangle(by_number):
    assert_close(by_number("eigh", [[[2, np.nan], [1, 2]]])[:2], [1.0, 3])


def test_qr_passes_a_nan_on(by_number):
    assert np.isnan(by_number("qr", [[[np.nan, 1], [1, 2]]])[:4]).all()


def test_a_matrix_of_zeros(by_number):
    zeros = np.zeros((1, 3, 2))
    assert_close(by_number("lstsq", zeros), np.zeros(4))
    assert_close(by_number("matrix_rank", zeros), [0.0])
    with pytest.raises(pyir.ExecutionError, match="not of full rank"):
        by_number("gels", np.eye(3, 2)[None] * [1, 0])


def test_empty_matrices_and_batches(by_number):
    for name in ("svd", "qr"):
        assert_close(by_number(name, np.zeros((1, 2, 0))), np.eye(2).ravel())
    assert_close(by_number("lstsq", np.zeros((1, 0, 2))), np.zeros(4))
    assert_close(by_number("matrix_rank", np.zeros((2, 0, 3))), np.zeros(2))
    for name in ("svd", "eigh", "eig", "lstsq", "qr"):
        assert by_number(name, np.zeros((0, 2, 2))).size == 0
        assert by_number(name, np.zeros((2, 0, 0))).size == 0


def test_eigenvalues_need_a_square_matrix(by_number):
    with pytest.raises(pyir.ExecutionError, match="must hold square matrices"):
        by_number("eig", normal(1, 3, 2))


def test_the_gradient_of_singular_vectors_holds_at_any_magnitude():
    """The vectors do not change with the scale, so their gradient changes inversely."""
    x, weights = normal(4, 3), normal(4, 3, seed=1)
    gradient = compiled(pyir.grad(lambda x: (pd.svd(x)[0] ** 2 * weights).sum()), x)
    for scale in (2.0**-700, 2.0**700):
        assert_close(gradient(x * scale)[0] * scale, gradient(x)[0], normwise=True)


def test_a_pivot_out_of_range_is_an_error():
    arguments = np.ones((2, 1)), np.eye(2), np.int32([1, 3])
    with pytest.raises(pyir.ExecutionError, match="out of range"):
        compiled(pd.lu_solve, *arguments)(*arguments)


def test_a_gpu_and_the_export_refuse_the_op_by_name(tmp_path):
    program = pyir.trace(pd.svdvals, OPEN)
    with pytest.raises(pyir.UnsupportedError, match=r"pd\.svdvals .*only on the CPU"):
        pyir.compile_to_file(program, tmp_path / "model.vmfb", "cuda", target="sm_80")
    with pytest.raises(pyir.UnsupportedError, match=r"pd\.svdvals .*only on the CPU"):
        pyir.to_linalg(program)
    assert "pd.svdvals" in pyir.to_linalg(program, keep="svdvals").text()


def test_the_ops_and_their_gradients_run_in_paddle(tmp_path):
    pytest.importorskip("paddle")

    def ops(x):
        square, rank = x[:3], pd.matrix_rank(x, tol=0.1)
        (u, s, vh), (q, r), (w, v) = pd.svd(x), pd.qr(x), pd.eigh(square + square.T)
        solutions = pd.lstsq(x, x * x)[0], pd.lu_solve(square, *pd.lu(x[1:])[:2])
        return (
            u * s**2 @ vh,
            q * r[0, 0],
            v * w**2 @ v.T,
            abs(pd.eigvals(square)).sum(),
            *solutions,
            rank,
        )

    x = normal(4, 3)
    program = pyir.trace(ops, x)
    backward = pyir.vjp(program)
    arguments = [x, *(normal(*spec.shape) for spec in backward.signature.inputs[1:])]
    wanted = pyir.compile(backward)(*arguments)
    both = pyir.trace(lambda *xs: (*program(xs[0]), backward(*xs)[-1]), *arguments)
    both.save(tmp_path / "model.json")
    (found,) = exchange.run_elsewhere(tmp_path / "model.json", [arguments])
    assert_all_close(found, wanted, normwise=True)
