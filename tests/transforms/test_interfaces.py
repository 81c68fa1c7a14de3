"""Traits, op descriptions, `call_vjp`, and the user's own rules and passes."""

import numpy as np
import pytest
from support import assert_all_close, compiled, normal

import pyir
from pyir import f64, pd


@pytest.mark.parametrize(
    ("name", "has_vjp", "is_forward_only", "is_inplace", "has_custom_vjp"),
    [
        ("pd.increment_", True, False, True, False),
        ("pd_op.array_pop", True, True, True, False),
        ("slice_array", True, True, False, False),
        ("create_array_like", False, True, False, False),
        ("less_than_", False, True, True, False),
        ("floor_divide", False, True, False, False),
        ("gaussian", False, True, False, False),
        ("remainder", True, False, False, False),
        ("softmax", True, False, False, True),
        ("while", True, False, False, False),
        ("cf.tuple_push", True, False, False, False),
        ("pylayer", False, False, False, False),
    ],
)
def test_traits(name, has_vjp, is_forward_only, is_inplace, has_custom_vjp):
    queries = (pyir.has_vjp, pyir.is_forward_only, pyir.is_inplace, pyir.has_custom_vjp)
    assert [query(name) for query in queries] == [
        has_vjp,
        is_forward_only,
        is_inplace,
        has_custom_vjp,
    ]


def test_op_info_takes_a_name_a_builder_or_an_op():
    program = pyir.trace(lambda x: pd.scale(x, 2.0), f64[2])
    result = program.module.body.operations[0].entry_block.operations[-1].operands[0]
    view = pyir.defining_op(result)
    assert pyir.op_info(view) == pyir.op_info(pd.scale) == pyir.op_info("scale")
    assert view.bias_after_scale and pyir.defining_op(view.x) is None
    assert pyir.defining_op(result, "add") is None

    info = pyir.op_info("scale_")
    assert [field.name for field in info.inputs] == ["x", "scale"]
    assert {x.name: x.default for x in info.attributes} == {"bias": 0, "bias_after_scale": True}
    assert (info.in_place, info.runs_by) == ({"out": "x"}, "decomposition")
    assert (pyir.op_info("add").shape_rule, pyir.op_info("add").runs_by) == ("own", "lowering")
    with pytest.raises(pyir.UnsupportedError, match=r"did you mean pd\.softmax"):
        pyir.op_info("sofmax")


def test_a_traced_value_gives_its_defining_op():
    def build(x):
        y = pd.leaky_relu(x, 0.5)
        assert x.defining_op() is None and y.defining_op("relu") is None
        assert y.defining_op(pd.leaky_relu).negative_slope == 0.5
        return y.defining_op().x

    assert pyir.compile(pyir.trace(build, f64))(-3.0) == (-3,)


def test_call_vjp_on_plain_and_vector_ops():
    def build(x, y, seed):
        product = x * y
        (dx,), (dy,) = pyir.call_vjp(
            product.defining_op(), [[x], [y]], [[product]], [[seed]], [[False], [True]]
        )
        assert dy is None
        joined = pd.concat([x, y])
        seeds = [[pd.concat([seed, 2 * seed])]]
        parts, _ = pyir.call_vjp(
            joined.defining_op(), [[x, y], []], [[joined]], seeds, [[False, False], []]
        )
        return dx, *parts

    x, y, seed = (normal(3, seed=i) for i in range(3))
    assert_all_close(compiled(build, x, y, seed)(x, y, seed), [seed * y, seed, 2 * seed])


def test_call_vjp_on_control_flow_with_captured_values():
    def build(x, w):
        chosen = pd.cond(x > 2, lambda: x * w, lambda: w)
        op, flags = chosen.defining_op("if"), [[True], [False], [False]]
        _, (of_x,), (of_w,) = pyir.call_vjp(op, [[op.cond], [x], [w]], [[chosen]], [[1.0]], flags)
        grown = pd.while_loop(lambda h: h < 50, lambda h: h * w, x)
        op = grown.defining_op("while")
        _, *through_loop = pyir.call_vjp(op, [[op.cond], [x], [w]], [[grown]], [[1.0]], flags)
        return of_x, of_w, through_loop

    function = compiled(build, f64, f64)
    assert function(3.0, 5.0) == (5, 3, 25, 30)
    assert function(1.0, 5.0) == (0, 1, 125, 75)


def test_call_vjp_on_a_push_pops_what_the_pop_received():
    def build(x, seed):
        _, inlet, outlet = pd.cf.stack_create()
        pd.cf.tuple_push(inlet, [x])
        (popped,) = pd.cf.tuple_pop(outlet, like=[x])
        pyir.call_vjp(popped.defining_op(), [[outlet]], [[popped]], [[seed]], [[True]])
        (push,) = inlet.users()
        return pyir.call_vjp(push, [[inlet], [x]], [], [], [[True], [False]])[1]

    assert compiled(build, f64, f64)(1.0, 7.0) == (7,)


PYLAYER = """
func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
  %y = "pd.pylayer"(%x) ({
    %whole = "pd.floor"(%x) : (tensor<2xf64>) -> tensor<2xf64>
    "pd_cf.yield"(%whole) : (tensor<2xf64>) -> ()
  }) : (tensor<2xf64>) -> tensor<2xf64>
  return %y : tensor<2xf64>
}
"""


def test_a_pylayer_runs_but_has_a_gradient_only_by_the_users_rule():
    program, x = pyir.parse(PYLAYER), np.array([1.5, -0.5])
    assert_all_close(pyir.compile(program)(x), [np.floor(x)])
    with pytest.raises(pyir.UnsupportedError, match=r"pd\.pylayer .*no Vjp rule.*rules="):
        pyir.vjp(program)
    backward = pyir.vjp(program, rules={"pd.pylayer": lambda op, dout: dout * op.inputs[0]})
    assert_all_close(pyir.compile(backward)(x, np.full(2, 2.0)), [np.floor(x), 2 * x])
    with pytest.raises(pyir.ProgramError, match=r"pd\.pylayer .*same shape"):
        pyir.vjp(program, rules={"pd.pylayer": lambda op, dout: dout[:1]})


def test_a_users_rule_replaces_pyirs():
    program = pyir.trace(lambda x: pd.square(x), f64)
    backward = pyir.vjp(program, rules={"square": lambda op, dout: {"x": dout * op.out}})
    assert pyir.compile(backward)(3.0, 1.0) == (9, 9)


def test_a_users_pattern_runs_among_the_passes():
    @pyir.pattern("pd.relu")
    def leak(op):
        return pd.leaky_relu(op.x, 0.25)

    seen, program = [], pyir.trace(lambda x: pd.relu(x), f64)
    changed = pyir.run_passes(
        program, leak, "decompose", after=lambda *step: seen.append((step[0], str(step[1])))
    )
    assert [(name, "leaky_relu" in text) for name, text in seen] == [
        ("leak", True),
        ("decompose", False),
    ]
    assert (pyir.compile(changed)(-4.0), pyir.compile(program)(-4.0)) == ((-1,), (0,))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda op: op.out, "own result"),
        (lambda op: op.out * 2, "used before it is defined"),
        (lambda op: (op.x, op.x), "must give 1 values"),
    ],
)
def test_a_faulty_pattern_is_an_error(rule, message):
    with pytest.raises(pyir.ProgramError, match=message):
        pyir.run_passes(pyir.trace(lambda x: pd.relu(x), f64), pyir.pattern("relu")(rule))


def test_a_placed_program_runs_only_there():
    placed = pyir.run_passes(pyir.trace(lambda x: x * 2, f64[2]), "assign-place")
    assert_all_close(
        pyir.compile(pyir.vjp(placed))([1.0, 2.0], [1.0, 1.0]), [[2.0, 4.0], [2.0, 2.0]]
    )
    with pytest.raises(pyir.ProgramError, match="placed on cuda"):
        pyir.compile(pyir.parse(str(placed).replace('"cpu"', '"cuda"')))
