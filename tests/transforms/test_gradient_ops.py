"""The two steps of `vjp`, and the program between them."""

import pickle
from functools import partial

import numpy as np
import pytest
from support import CASES, assert_all_close, normal
from support.random_programs import Writer, saved

import pyir
from pyir import ext, f64, i64, pd
from pyir.transforms.autodiff import add_gradient_ops, differentiate


def essence(program):
    """The ops but for constants, which may be merged or not, and the types that are saved."""
    counts = program.op_counts()
    del counts["pd.full"], counts["pd.assign_value"]
    pushes = [line for line in str(program).splitlines() if "tuple_push" in line]
    return counts, sorted(line.split(" : ")[1] for line in pushes)


def check_two_steps(program, **options):
    between = pyir.parse(str(pyir.run_passes(program, partial(add_gradient_ops, **options))))
    assert any(name.endswith(".grad") for name in between.op_counts())
    at_once = pyir.run_passes(program, partial(differentiate, **options))
    assert essence(pyir.run_passes(between, "expand-gradient-ops")) == essence(at_once)


@pytest.mark.parametrize("case", ["dense_mlp", "array_greedy_decoder", "user_mixture_of_experts"])
def test_a_saved_program_expands_to_the_same_gradient(case):
    check_two_steps(pyir.load(CASES / case))


@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_expands_to_the_same_gradient(seed, tmp_path):
    program = pyir.load(saved(Writer(seed).program(), tmp_path / "model.json"))
    check_two_steps(pyir.vjp(program) if seed % 4 == 0 else program, checkpoint=seed % 4 == 1)


def product_of_roots(x, n):
    """The square root of the product of the positive ones among the first n elements."""

    def trip(i, y):
        root = pd.sqrt(x[i])
        return pd.cond(x[i] > 0, lambda: y * root, lambda: y)

    return pd.fori_loop(0, n, trip, 1.0 + 0 * x[0])


@pytest.mark.parametrize(
    "passes", [[], ["expand-gradient-ops"], ["canonicalize", "expand-gradient-ops"]], ids=str
)
def test_the_program_between_the_steps_runs(passes):
    between = pyir.run_passes(pyir.trace(product_of_roots, f64[None], i64), "add-gradient-ops")
    function = pyir.compile(pyir.run_passes(pickle.loads(pickle.dumps(between)), *passes))
    assert_all_close(function([4.0, -1.0, 9.0, 7.0], 3, 1.0), [6.0, [3 / 4, 0, 1 / 3, 0]])


def test_the_program_between_the_steps_differentiates_again():
    program = pyir.trace(lambda x: pd.while_loop(lambda y: y < 100, lambda y: y * x, x), f64)
    second = pyir.vjp(pyir.run_passes(program, "add-gradient-ops"), "x")
    assert pyir.compile(second)(3.0, 1.0, 0.0, 1.0) == (3**5, 5 * 3**4, 20 * 3**3)


def test_a_gradient_op_is_described_but_not_listed():
    info = pyir.op_info("pd.multiply.grad")
    assert [field.name for field in info.inputs] == ["x", "y", "out", "out_grad", "sums"]
    assert (info.runs_by, info.has_vjp) == ("decomposition", True)
    assert not [name for name in pyir.op_names() if name.endswith(".grad")]


class Gate(ext.Op, name="steps.gate"):
    """x * gate, with a rule that gives the gate no cotangent."""

    x: ext.Tensor
    gate: ext.Tensor
    out: ext.Result[ext.Tensor]

    def decompose(self):
        return self.x * self.gate

    def vjp(self, dout):
        return {"x": lambda: dout * 5, "gate": lambda: None}


class Clashing(Gate, name="steps.clashing"):
    wrt: str = "a name that gradient ops use"


class Delegating(Gate, name="steps.delegating"):
    def vjp(self, dout):
        y = self.x * 5
        op, stops = y.defining_op(), [[False], [True]]
        return {"x": pyir.call_vjp(op, [[op.x], [op.y]], [[y]], [[dout]], stops)[0][0]}


@pytest.mark.parametrize("kind", [Gate, Clashing, Delegating])
def test_a_users_op_keeps_its_rule(kind):
    program = pyir.trace(lambda x, y: kind.build(x, pd.sqrt(y)), f64[3], f64[3])
    between = pyir.parse(str(pyir.run_passes(program, "add-gradient-ops")))
    steps = [name for name in between.op_counts() if name.endswith(".grad")]
    assert steps == (["steps.gate.grad"] if kind is Gate else [])
    x, seed, zeros = normal(3), normal(3, seed=1), np.zeros(3)
    # The root's slope is infinite at zero, so even a cotangent of zeros would give NaN.
    function = pyir.compile(pyir.run_passes(between, "expand-gradient-ops"))
    assert_all_close(function(x, zeros, seed), [zeros, 5 * seed, zeros])


def test_every_result_of_a_standardisation_has_its_derivatives():
    def results(x):
        return *pd.layer_norm(x, epsilon=0.5), pd.instance_norm(x[None], epsilon=0.5)[2]

    pyir.testing.check_gradients(results, normal(2, 3), order=2)
