"""Tensor arrays and stacks, built in Python and compared with Python's lists."""

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, normal

import pyir
from pyir import f64, i64, pd
from pyir.testing import check_gradients

X = normal(4, 3)


def array_of(*items):
    array = pd.create_array("float64")
    for item in items:
        array = pd.array_write(array, item)
    return array


def joined(array, axis=0, use_stack=False):
    return pd.array_to_tensor(array, axis, use_stack)[0]


def check(build, expected):
    """The outputs are NumPy's, and the derivatives agree with finite differences."""
    assert_all_close(compiled(build, X)(X), expected)
    check_gradients(build, X)


def test_ragged_items_are_concatenated_and_cut_again():
    def build(x):
        array = array_of(x[:1], x, x[:2])
        whole, extents = pd.array_to_tensor(array)
        parts = pd.tensor_to_array(array, whole * 2)
        return whole, extents, pd.array_read(parts, 2), pd.array_length(parts)

    check(build, [np.concatenate([X[:1], X, X[:2]]), np.int32([1, 4, 2]), X[:2] * 2, [3]])


def test_items_are_stacked_along_any_axis():
    check(lambda x: joined(array_of(x, x * x), -1, True), [np.stack([X, X * X], -1)])


def test_pops_and_slices_pass_gradients():
    def build(x):
        array = array_of(*x)
        middle = pd.slice_array(array, [1], [-1])
        _, second = pd.array_pop(array, 1)
        _, last = pd.array_pop(array)
        return joined(middle), second, last, pd.slice_array_dense(array, -1), joined(array)

    check(build, [X[1:3].ravel(), X[1], X[3], X[2], X[[0, 2]].ravel()])


def test_a_copy_does_not_see_later_writes():
    def build(x):
        array = array_of(x[0], x[1])
        copy = pd.assign_array(array)
        pd.array_write_(array, x[2], 0)
        same = pd.assign_array_(array)
        pd.array_write_(same, x[3], 2)
        return joined(copy), joined(array)

    check(build, [X[:2].ravel(), X[[2, 1, 3]].ravel()])


def test_arrays_of_unequal_lengths_are_summed():
    def build(x):
        long = array_of(*x[:3])
        return joined(pd.add_n_array([array_of(x[3]), long, pd.create_array_like(long, 2.0)]))

    check(build, [(X[:3] + 2 + np.outer([1, 0, 0], X[3])).ravel()])


def test_a_loop_writes_an_array_that_it_captures():
    def build(x):
        array = pd.create_array("float64")

        def trip(i, h):
            pd.array_write_(array, h, i)
            return h * x[i]

        pd.fori_loop(0, 4, trip, x[0])
        return joined(array, 0, True)

    check(build, [np.cumprod(X[[0, 0, 1, 2]], 0)])


def test_a_stack_gives_tuples_back_in_reverse():
    def build(x):
        stack, inlet, outlet = pd.cf.stack_create()

        def push(i, h):
            pd.cf.tuple_push(inlet, [h, i])
            return h * x[i]

        def pop(total, _):
            h, i = pd.cf.tuple_pop(outlet, like=[x[0], pd.to_tensor(0)])
            return total * 2 + h * i, pd.cf.has_elements(stack)

        pd.fori_loop(0, 4, push, x[0])
        return pd.while_loop(lambda _, more: more, pop, (x[0], pd.cf.has_elements(stack)))[0]

    pushed = np.cumprod(X[[0, 0, 1, 2]], 0)
    check(build, [16 * X[0] + sum(2**i * i * pushed[i] for i in range(4))])
    check_gradients(build, X, order=2)


def test_a_tuple_that_is_never_popped_gets_no_gradient():
    def build(x):
        _, inlet, outlet = pd.cf.stack_create()
        pd.cf.tuple_push(inlet, [x * 3])
        pd.cf.tuple_push(inlet, [x * 5])
        return pd.cf.tuple_pop(outlet, like=[x])

    assert backward(build, f64)(2.0, 1.0) == (10, 5)


def test_select_input_and_increments():
    def build(x, mask):
        counter = pd.assign(x)
        pd.increment_(counter, 2.0)
        return pd.select_input(mask, [counter * x, pd.increment(x, 0.5)])

    function = backward(build, f64, i64)
    assert [function(3.0, mask, 1.0) for mask in (0, 1)] == [(15, 8), (3.5, 1)]
    with pytest.raises(pyir.ExecutionError, match=r"pd\.select_input .*out of range"):
        function(3.0, 2, 1.0)


def pop_stack(x, n):
    _, inlet, outlet = pd.cf.stack_create()
    pd.cf.tuple_push(inlet, [x])
    return pd.fori_loop(0, n + 1, lambda i, y: pd.cf.tuple_pop(outlet, like=[x])[0], x)


def pop_array(x, n):
    return pd.fori_loop(0, n + 1, lambda i, state: pd.array_pop(state[0]), (array_of(x), x))[1]


@pytest.mark.parametrize(
    ("build", "bad", "message"),
    [
        (lambda x, i: pd.array_read(array_of(x), i), [1, -1], r"pd\.array_read .*out of range"),
        (
            lambda x, i: joined(pd.array_write_(array_of(x), x, i))[:3],
            [2, -1],
            r"array_write.* index",
        ),
        (pop_array, [1], r"array_pop .*empty array"),
        (pop_stack, [1], r"pd_cf\.tuple_pop .*stack is empty"),
    ],
)
def test_a_bad_index_or_pop_names_the_op_and_leaves_the_executable_usable(build, bad, message):
    function = compiled(build, f64[3], i64)
    for index in bad:
        with pytest.raises(pyir.ExecutionError, match=message) as error:
            function(X[0], index)
        assert "test_arrays_and_stacks.py:" in str(error.value)
        assert_all_close(function(X[0], 0), [X[0]])
