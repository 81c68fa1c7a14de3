"""Programs from Python functions: `trace`, `jit`, `grad`, `custom_vjp` and indexing."""

import numpy as np
import pytest
from support import assert_all_close, assert_close, compiled, normal

import pyir
from pyir import f32, f64, i64, pd
from pyir.testing import check_gradients


def test_names_come_from_arguments_specs_and_keys():
    def f(x, weights, scale):
        return {"y": x @ weights["w"] * scale, "n": x.shape[0]}

    program = pyir.trace(f, f32[None, 3], {"w": f32[3, 2]}, pyir.TensorSpec("s", f32.dtype, ()))
    assert str(program.signature) == (
        "(x: float32[?, 3], weights.w: float32[3, 2], s: float32[])"
        " -> (n: int64[], y: float32[?, 2])"
    )


def test_captured_arrays_become_parameters_and_are_snapshots():
    w = normal(8, 8)
    kept, program = w.copy(), pyir.trace(lambda x: np.tanh(w @ x) @ w, f64[8])
    w[:] = 0
    assert list(program.parameters) == ["constant_0"]
    assert_all_close(pyir.compile(program)(kept[0]), [np.tanh(kept @ kept[0]) @ kept])


def test_numbers_take_the_dtype_that_they_meet():
    def f(x, i, rate):
        return (
            x * (rate / 2 + 1),
            i * 0.5,
            i / 2,
            x * i,
            (i > 1) * 3,
            2**i,
            -i // 2,
            x + np.float64(1),
        )

    x, i = normal(3, dtype=np.float32), np.arange(3)
    expected = [x * 1.05, i * 0.5, i / 2, x * i.astype(x.dtype), (i > 1) * 3, 2**i, -i // 2, x + 1]
    assert_all_close(pyir.jit(f)(x, i, 0.1), expected)


ROWS, MASK = np.array([2, 0, -1]), np.array([True, False, True, True])
KEYS = [
    np.s_[1],
    np.s_[-1, :, -2],
    np.s_[1:, ::2, ::-1],
    np.s_[..., None, 3:0:-2],
    np.s_[None, 0, 9:],
    np.s_[ROWS[:2]],
    np.s_[:, ROWS, 1:3],
    np.s_[ROWS[:2, None], :, ROWS],
    np.s_[1, ROWS],
    np.s_[0, :, ROWS],
    np.s_[:, MASK],
    np.s_[None, :, ROWS],
]


def test_indexing_is_numpys():
    x = normal(3, 4, 5)
    function = compiled(lambda x: [x[key] for key in KEYS], f64[None, 4, None])
    assert_all_close(function(x), [x[key] for key in KEYS])


def test_updates_are_numpys():
    def updated(key):
        copy = x.copy()
        copy[key] = x[key] * 2
        np.add.at(copy, key, 1)
        return copy

    x = normal(3, 4, 5)
    function = compiled(lambda x: [x.at[k].set(x[k] * 2).at[k].add(1) for k in KEYS], x)
    assert_all_close(function(x), list(map(updated, KEYS)))


def test_jit_compiles_once_for_each_signature():
    traces = []

    @pyir.jit(static_argnums=1)
    def power(x, n, shift=0.0):
        traces.append(n)
        return [x**n + shift]

    x = normal(3)
    calls = [(x, 2), (x + 1, 2), (x, 3), (x[:2], 2)]
    for base, n in calls:
        assert_all_close(power(base, n, shift=1.0), [base**n + 1])
    assert traces == [2, 3, 2]


def test_value_and_grad_on_trees_with_aux():
    def loss(parameters, label, x):
        y = parameters["w"] @ x + parameters["b"][0]
        return (y * y).sum() / 2, {label: y}

    w, b, x = normal(2, 3), normal(2), normal(3)
    function = pyir.value_and_grad(loss, argnums=(0, 2), has_aux=True)
    (value, aux), (parameters, dx) = function({"w": w, "b": [b]}, "y", x)
    y = w @ x + b
    expected = [y @ y / 2, y, np.outer(y, x), y, y @ w]
    assert_all_close([value, aux["y"], parameters["w"], parameters["b"][0], dx], expected)


def test_grad_inside_a_loop_is_differentiated_again():
    def descend(rate, start, n):
        step = pyir.grad(lambda x: (x - start * 3) ** 2 / 2)
        return pd.fori_loop(0, n, lambda i, x: x - rate * step(x), start)

    # After n steps, x is start * (3 - 2 * (1 - rate) ** n).
    value, (of_rate, of_start) = pyir.value_and_grad(descend, (0, 1))(0.5, 2.0, 3)
    assert (value, of_rate, of_start) == pytest.approx((5.5, 3, 2.75))


def test_nested_grads_do_not_confuse_their_variables():
    assert pyir.grad(lambda x: x * pyir.grad(lambda y: x + y)(x))(5.0) == 1


def test_detach_and_stop_gradient_cut_only_later_uses():
    def f(x):
        y = x * x
        before = y * 3
        y.stop_gradient = True
        assert (y * 2).stop_gradient and not (y * x).stop_gradient and (x > 0).stop_gradient
        return before + y * x + x.detach() * x

    assert pyir.grad(f)(2.0) == 12 + 4 + 2


@pyir.custom_vjp
def straight_through(x):
    return pd.floor(x)


straight_through.defvjp(lambda x: (straight_through(x), None), lambda _, dout: (dout,))


def test_a_custom_gradient_holds_at_every_order_and_in_loops():
    def cube(x):
        return pd.fori_loop(0, 3, lambda i, y: y * straight_through(x), 1.0)

    assert straight_through(2.5) == 2
    assert pyir.value_and_grad(cube)(2.5) == (8, 12)
    assert pyir.grad(pyir.grad(cube))(2.5) == 12
    program = pyir.parse(str(pyir.trace(cube, f64)))
    assert pyir.compile(pyir.vjp(program))(2.5, 1.0) == (8, 12)


def test_a_custom_gradient_with_residuals_and_a_static_argument():
    def scaled(fn, pair):
        return fn(pair[0]) * pair[1]

    scaled = pyir.custom_vjp(scaled, nondiff_argnums=[0])
    scaled.defvjp(
        lambda fn, pair: (scaled(fn, pair), pair),
        lambda fn, pair, dout: ([dout * pair[1] * pyir.grad(fn)(pair[0]), dout * fn(pair[0])],),
    )
    check_gradients(lambda a, b: scaled(pd.sin, [a, b]), 0.3, 1.7, order=2)


def test_check_gradients_finds_a_wrong_rule():
    with pytest.raises(AssertionError, match="order 1, x: the slope is 0"):
        check_gradients(lambda x: straight_through(x), 2.5)


def closes_over(x):
    times = pyir.custom_vjp(lambda y: y * x)
    times.defvjp(lambda y: (y * x, None), lambda _, dout: (dout * x,))
    return times(x)


def leaks(x):
    inside = []
    pyir.grad(lambda y: inside.append(y * 2) or y)(x)
    return inside[0] + 1


@pytest.mark.parametrize(
    ("fn", "message"),
    [
        (lambda x: x if x > 0 else -x, r"write pd\.cond"),
        (lambda x: sum(range(x)), r"pd\.fori_loop in place of range"),
        (lambda x: np.asarray(x), "cannot become"),
        (lambda x: x.__setitem__(0, 1), r"x\.at\[key\]\.set"),
        (lambda x: x @ x, r"pd\.matmul \(test_tracing\.py:\d+\): cannot multiply"),
        (lambda x: pd.stack([x, x]), "returns one float"),
        (lambda x: pd.cond(x > 0, lambda: x, lambda: (x, x)), "both branches"),
        (lambda x: pd.fori_loop(0, 2, lambda i, y: y + pd.increment_(x), x), "outside its region"),
        (closes_over, "make it an argument"),
        (leaks, "has escaped"),
    ],
)
def test_mistakes_say_what_to_write(fn, message):
    with pytest.raises(pyir.ProgramError, match=message):
        pyir.grad(fn)(1.0)


def test_an_index_out_of_range_is_an_error():
    function = compiled(lambda x, i: x[i], f64[None], i64)
    assert_close(function(np.arange(3.0), -3)[0], 0.0)
    with pytest.raises(pyir.ExecutionError, match=r"pd\.slice \(test_tracing\.py:.*out of range"):
        function(np.arange(3.0), 3)


def test_a_ufunc_is_a_function_like_any_other():
    assert_close(pyir.jit(np.exp)(np.float64([0, 1])), np.exp([0.0, 1.0]))
    assert pyir.grad(np.sin)(0.0) == 1
