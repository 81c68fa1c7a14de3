"""What leaves for other MLIR tools. scripts/check_exchange.py checks every recorded case."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import assert_all_close, exchange, normal
from support.recorded import Case

import pyir
from pyir import f32, f64, i64, pd

INCLUDE = Path("/usr/lib/llvm-22/include")
UPSTREAM = {"affine", "arith", "builtin", "cf", "func", "linalg", "math", "ml_program", "scf"}
ODD_NAME = 'a "b" \\ <é> 名'


def needs(tool, package):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}, from {package}")


@pytest.mark.parametrize("name", ["array_length_mean", "dense_gather", "flow_growing_concat"])
def test_stock_iree_gives_the_recorded_outputs_and_gradients(name, tmp_path):
    exchange.check_linalg(Case(name), tmp_path, is_backward=True)


def test_bytecode_with_external_weights(tmp_path):
    case = Case("dense_conv_net")
    pyir.to_linalg(case.program, weights="external").save(tmp_path / "model.mlirbc")
    assert (tmp_path / "model.mlirbc").read_bytes().startswith(b"ML\xefR")
    run, weights = case.runs[0], np.load(tmp_path / "model.npz")
    calls = [[run["in.0"], *weights.values()]]
    assert_all_close(*exchange.run_elsewhere(tmp_path / "model.mlirbc", calls), [run["out.0"]])


def test_a_stack_grows_and_random_ops_move_on(tmp_path):
    def f(x: f64[3], n: i64):
        return pd.fori_loop(0, n, lambda i, y: y * x, x), pd.uniform([4])

    pyir.to_linalg(pyir.vjp(pyir.trace(f))).save(tmp_path / "model.mlir")
    x, counts = np.array([1.01, -0.99, 1.0]), (0, 100)
    calls = [[x, np.array(n), np.ones(3), np.ones(4, np.float32)] for n in counts]
    results = exchange.run_elsewhere(tmp_path / "model.mlir", calls)
    for n, (y, _, dx) in zip(counts, results, strict=True):
        assert_all_close([y, dx], [x ** (n + 1), (n + 1) * x**n])
    assert not np.isin(results[0][1], results[1][1]).any()


@pytest.mark.parametrize("name", ["array_push_pop", "seed_sparse_embedding"])
def test_only_upstream_dialects_remain(name):
    generic = pyir.to_linalg(Case(name).backward()).module.operation.get_asm(
        print_generic_op_form=True
    )
    assert set(re.findall(r'"(\w+)\.\w+"\(', generic)) <= UPSTREAM | {"tensor"}
    assert "!" not in generic


@needs("mlir-opt-22", "Debian's mlir-22-tools")
@pytest.mark.parametrize("name", ["dense_conv_net", "flow_gru_cell"])
def test_upstreams_own_tool_reads_the_export(name, tmp_path):
    exchange.check_mlir_opt(Case(name), tmp_path)


@pytest.mark.parametrize("name", ["dense_conv_net", "dense_scatter_set_value"])
def test_irdl_accepts_a_model(name, tmp_path):
    exchange.check_irdl(Case(name), tmp_path)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ('"pd.exp"(%a) : (!pd.array<tensor<f32>>) -> tensor<f32>', "expected base type"),
        ('"pd.exp"(%x) : (tensor<f32>) -> f32', "expected base type"),
        ('"pd.add"(%x) : (tensor<f32>) -> tensor<f32>', "expects exactly 2 operands"),
        ('"pd.softmax"(%x) {axis = "0"} : (tensor<f32>) -> tensor<f32>', "expected base attribute"),
        ('"pd.sofmax"(%x) : (tensor<f32>) -> tensor<f32>', "unregistered operation"),
    ],
)
def test_irdl_rejects_an_ill_typed_op(op, message, tmp_path):
    irdl, *_ = pyir.export_dialects(tmp_path)
    text = f"func.func @main(%x: tensor<f32>, %a: !pd.array<tensor<f32>>) {{\n%y = {op}\nreturn }}"
    (file := tmp_path / "bad.mlir").write_text(text)
    with pytest.raises(AssertionError, match=f"bad.mlir:2:.*{message}"):
        exchange.run_tool(exchange.TOOLS / "iree-opt", f"--irdl-file={irdl}", file)


@needs("mlir-tblgen-22", "Debian's mlir-22-tools")
@pytest.mark.skipif(not (INCLUDE / "mlir").exists(), reason="needs Debian's libmlir-22-dev")
def test_tablegen_generates_every_op(tmp_path):
    generated = "".join(
        exchange.run_tool("mlir-tblgen-22", "-I", INCLUDE, f"-gen-{what}", file)
        for file in pyir.export_dialects(tmp_path)[1:]
        for what in ("op-decls", "typedef-defs")
    )
    assert set(re.findall(r'StringLiteral\("(\w+\.\w+)"\)', generated)) == set(pyir.op_names())
    assert "ArrayType::parse" in generated


@needs("dot", "Graphviz")
def test_a_picture_has_regions_types_and_saved_values(tmp_path):
    def f(x, n):
        return pd.fori_loop(0, n, lambda i, y: pd.tanh(y), x)

    program = pyir.trace(f, pyir.TensorSpec(ODD_NAME, f32.dtype, (None, 3)), i64)
    pyir.draw(pyir.vjp(program), tmp_path / "loop.svg")
    picture = ElementTree.parse(tmp_path / "loop.svg")
    texts = {" ".join(x.text.split()) for x in picture.findall(".//{*}text") if x.text}
    assert {ODD_NAME, "tanh", "f32[?, 3]", "saved f32[?, 3]"} <= texts
    assert len(picture.findall(".//{*}g[@class='cluster']")) == 2


def test_a_program_can_be_cut_at_any_value_and_pinned():
    def f(x: f64[None, None]):
        hidden = pd.exp(x).named("hidden")
        return pd.sin(hidden).reshape(x.shape[1], -1)

    program, x = pyir.trace(f), normal(2, 3)
    (number,) = re.findall(r'(%\d+) = "pd.sin"', str(program))
    cut = program.with_outputs("hidden", number)
    assert cut.outputs == ("hidden", number) and "pd.reshape" not in cut.op_counts()
    assert_all_close(pyir.compile(cut)(x), [np.exp(x), np.sin(np.exp(x))])
    pinned = program.with_shapes({"x": (2, 3)})
    assert pinned.signature.outputs[0].shape == (3, 2)
    assert not any(name.startswith("pd_prim") for name in pinned.op_counts())


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda p: p.with_outputs("y"), "no value outside control flow is named 'y'"),
        (lambda p: p.with_shapes({"y": (1, 3)}), "'y' is not an input"),
        (lambda p: p.with_shapes({"x": (1, 4)}), r"is float32\[\?, 3\], not float32\[1, 4\]"),
        (lambda p: p.with_shapes({"x": (-2, 3)}), "not float32"),
        (lambda p: pyir.to_linalg(p, keep="sofmax"), "did you mean"),
        (lambda p: pyir.to_linalg(p, weights="none"), "inline, external or elide"),
        (lambda p: pyir.draw(p, "graph.txt"), r"must end in \.svg"),
    ],
)
def test_bad_requests_are_refused(action, message):
    with pytest.raises(pyir.Error, match=message):
        action(pyir.trace(lambda x: x * x, f32[None, 3]))
