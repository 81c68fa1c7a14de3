"""What inference may share between equal ops, and which extents outlive a region."""

import gc

import numpy as np
import pytest

import pyir
from pyir import ext, f32, f64, i64, pd

DECOMPOSED = []


class Counted(ext.Op, name="inference.counted"):
    x: ext.Tensor
    out: ext.Result[ext.Tensor]

    def decompose(self):
        DECOMPOSED.append(self)
        return self.x * 2


def test_a_repeated_layer_is_inferred_once_for_all_passes():
    def count(layers, passes):
        def network(x):
            for _ in range(layers):
                x = pd.tanh(Counted.build(x))
            return x

        program = pyir.trace(network, f32[None, 3])
        DECOMPOSED.clear()
        pyir.run_passes(program, *["infer-shapes"] * passes)
        return len(DECOMPOSED)

    assert count(1, 1) == count(5, 3) == 1


def test_equal_ops_do_not_share_extents_that_depend_on_the_data():
    def sizes(x, y):
        a, b = pd.masked_select(x, x > 0), pd.masked_select(y, y > 0)
        return a.shape[0] - b.shape[0], x.argmax() - y.argmax()

    x, y = np.float32([1, -1, 2, 3]), np.float32([5, -1, -2, -3])
    assert pyir.compile(pyir.trace(sizes, f32[4], f32[4]))(x, y) == (2, 3)


def test_constants_that_compare_equal_stay_apart():
    def zeros(x):
        parts = [pd.full([2], zero, "float64").reshape([1, 2]) for zero in (0.0, -0.0)]
        return [x / part for part in parts]

    positive, negative = pyir.compile(pyir.trace(zeros, f64))(1.0)
    assert positive.tolist() == [[np.inf] * 2] and negative.tolist() == [[-np.inf] * 2]


def test_an_extent_from_outside_outlives_a_branch_and_one_from_inside_does_not():
    def choose(x, n):
        outer = pd.cond(n > 0, lambda: x * 2, lambda: x * 3)
        inner = pd.cond(n > 0, lambda: pd.masked_select(x, x > 0), lambda: x)
        assert outer.shape[0] is x.shape[0] and inner.shape[0] is not x.shape[0]
        return inner.shape[0]

    function = pyir.compile(pyir.trace(choose, f32[None], i64))
    assert [function(np.float32([1, -1, 2]), n) for n in (1, 0)] == [(2,), (3,)]


def test_a_pop_keeps_the_extents_that_its_stack_can_see():
    """The tensor is younger than the stack, but one value for all the pushes."""
    text = """
    func.func @main(%x: tensor<?xf32>, %mask: tensor<?xi1>) -> tensor<?xf32> {
      %s:3 = "pd_cf.stack_create"() : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
      %y = "pd.masked_select"(%x, %mask) : (tensor<?xf32>, tensor<?xi1>) -> tensor<?xf32>
      %z = "pd.tanh"(%y) : (tensor<?xf32>) -> tensor<?xf32>
      "pd_cf.tuple_push"(%s#1, %z) : (!pd_cf.inlet, tensor<?xf32>) -> ()
      %p = "pd_cf.tuple_pop"(%s#2) : (!pd_cf.outlet) -> tensor<?xf32>
      %n = "pd_prim.dim"(%y) {axis = 0} : (tensor<?xf32>) -> tensor<i64>
      %shape = "pd_prim.pack"(%n) : (tensor<i64>) -> tensor<1xi64>
      %r = "pd_prim.reshape"(%p, %shape) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    """
    program = pyir.run_passes(pyir.parse(text), "canonicalize")
    assert "pd_prim.reshape" not in program.op_counts()
    x = np.float32([1, -1, 2])
    np.testing.assert_allclose(pyir.compile(program)(x, x > 0)[0], np.tanh(x[x > 0]), 1e-6)


def test_the_collector_is_left_as_it_was():
    before = gc.get_threshold()
    pyir.trace(lambda x: x + 1, f32)
    with pytest.raises(pyir.ProgramError):
        pyir.trace(lambda x: x.reshape([3]), f32[2])
    assert gc.get_threshold() == before
