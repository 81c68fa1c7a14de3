"""Programs go back to Paddle and into MLIR's files, and come from Paddle's live objects."""

import numpy as np
import pytest
from support import assert_all_close, foreign, normal
from support.oracle import paddle, static_graph
from support.recorded import Case

import pyir
from pyir import f32, f64, i64, pd
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.formats.paddle.signatures import signatures

ODD_NAME = 'a "b" \\ é 名'


@pytest.fixture
def in_paddle(tmp_path):
    def load(program):
        program.save(tmp_path / "model.json")
        return foreign.load_with_paddle(tmp_path / "model.json")

    return load


@pytest.mark.parametrize(
    "name",
    [
        "array_push_pop",
        "dense_conv_net",
        "dense_int_bool",
        "dense_transformer_encoder",
        "flow_break_continue",
        "flow_inplace_rows",
        "seed_increment_assign",
        "seed_select_input",
    ],
)
def test_paddle_runs_a_saved_case(name, in_paddle):
    case = Case(name)
    case.check_forward(in_paddle(case.program))


@pytest.mark.parametrize("name", ["dense_conv_net", "dense_gather", "seed_sparse_embedding"])
def test_paddle_runs_a_backward_pass(name, in_paddle):
    case = Case(name)
    case.check_backward(in_paddle(case.backward()))


def test_every_attribute_has_its_place_in_paddles_format():
    for name in signatures().keys() & DECLARATIONS.keys():
        declared = {field.name for field in DECLARATIONS[name].attribute_fields}
        assert declared | {"place"} == signatures()[name].attributes.keys() | {"place"}, name


def test_a_rewrite_and_new_weights_reach_paddle(in_paddle):
    w, x = normal(8, 8), normal(3, 8)
    program = pyir.trace(lambda x: pd.relu(x @ w), f64[None, 8])
    program = pyir.run_passes(program, pyir.pattern("relu")(lambda op: pd.tanh(op.x)))
    program.parameters["constant_0"] = w.T
    assert_all_close(in_paddle(program)(x), [np.tanh(x @ w.T)])


def test_values_stay_values_although_paddle_overwrites_them(in_paddle):
    def f(x: f64[None], n: i64):
        first = pd.array_write(pd.create_array("float64"), x)
        second = pd.array_write(first, x * 2, 0)
        a, b = pd.fori_loop(0, n, lambda i, pair: (pair[1], pair[0] + x), (x, x))
        items = [pd.array_read(array, 0) for array in (first, second)]
        return *items, a, b, x, x[x.shape[0] // 2 :], pd.where(x > 0, x, 0.0)

    x = normal(5)
    expected = [x, 2 * x, 2 * x, 3 * x, x, x[2:], np.maximum(x, 0)]
    assert_all_close(in_paddle(pyir.trace(f))(x, np.array(3)), expected)


def test_no_number_is_rounded(in_paddle):
    def f(x: f64[2]):
        return pd.scale(x, 1.0, bias=0.1), pd.full([2], 2**53 + 1, "int64"), x - np.inf

    expected = [np.full(2, 0.1), np.full(2, 2**53 + 1), np.full(2, -np.inf)]
    np.testing.assert_equal(list(in_paddle(pyir.trace(f))(np.zeros(2))), expected)


def test_a_cut_gradient_stays_cut(tmp_path):
    case = Case("seed_stop_gradient")
    case.program.save(tmp_path / "model.json")
    case.program = pyir.load(tmp_path)
    case.check_backward(pyir.compile(case.backward()))


@pytest.mark.parametrize("suffix", [".json", ".mlir", ".mlirbc"])
def test_names_and_weights_survive(suffix, tmp_path):
    w = normal(8, 8).astype("bfloat16")
    spec = pyir.TensorSpec(ODD_NAME, w.dtype, (None, 8))
    program = pyir.trace(lambda x: {f"{ODD_NAME}!": x @ w}, spec)
    program.save(path := tmp_path / f"{ODD_NAME[:5]}{suffix}")
    loaded = pyir.load(path)
    assert loaded.signature == program.signature
    assert loaded.parameters["constant_0"].tobytes() == w.tobytes()
    assert "\\22b\\22" in pyir.to_linalg(loaded).text()


def test_a_refusal_leaves_the_old_files(tmp_path):
    case, path = Case("flow_gru_cell"), tmp_path / "model.json"
    case.program.save(path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(pyir.UnsupportedError, match=r"cannot hold .*pd_cf\.tuple_push \(1\)"):
        case.backward().save(path)
    name = next(iter(case.program.parameters))
    case.program.parameters[name] = np.zeros(1)
    with pytest.raises(pyir.ArgumentError, match=name):
        case.program.save(path)
    with pytest.raises(pyir.Error, match="cannot write"):
        Case("dense_mlp").program.save(tmp_path / "no" / "model.json")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_damaged_bytecode_is_an_error(tmp_path):
    (path := tmp_path / "model.mlirbc").write_bytes(Case("dense_mlp").program.bytecode()[:200])
    with pytest.raises(pyir.LoadError, match="not valid MLIR bytecode"):
        pyir.load(path)


def test_a_live_layer_comes_in_and_goes_back(tmp_path):
    layer = paddle.nn.Sequential(paddle.nn.Linear(3, 4), paddle.nn.BatchNorm1D(4))
    program, x = pyir.from_paddle(layer, [f32[None, 3]]), normal(5, 3, dtype=np.float32)
    assert layer.training
    layer.eval()
    expected = [layer(paddle.to_tensor(x)).numpy()]
    assert_all_close(pyir.compile(program)(x), expected)
    program.save(tmp_path / "model.json")
    again = paddle.jit.load(str(tmp_path / "model"))
    assert_all_close([again(paddle.to_tensor(x)).numpy()], expected)
    config = paddle.inference.Config(*(str(tmp_path / f"model.{x}") for x in ("json", "pdiparams")))
    (found,) = paddle.inference.create_predictor(config).run([paddle.to_tensor(x)])
    assert_all_close([found.numpy()], expected)


def halve(x):
    while x.sum() > 1:
        x = x / 2
    return x


def test_a_live_function_and_a_static_program():
    x = np.array([3.0, 2.0])
    assert_all_close(pyir.compile(pyir.from_paddle(halve, [x]))(x), [x / 8])
    with static_graph() as graph:
        y = paddle.exp(paddle.static.data("x", [2], "float64"))
    assert_all_close(pyir.compile(pyir.from_paddle(graph, outputs=[y]))(x), [np.exp(x)])
    with pytest.raises(pyir.ArgumentError, match="no fetch ops"):
        pyir.from_paddle(graph)
