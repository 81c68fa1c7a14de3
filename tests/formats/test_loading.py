"""Finding and reading Paddle's files, whole and broken."""

import json
import shutil
import subprocess
import sys

import pytest
from support import CASES
from support.recorded import Case

import pyir


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(CASES / "dense_mlp", tmp_path / "模型 1.0")


def edit_ops(folder, change):
    document = json.loads((folder / "model.json").read_bytes())
    change(document["program"]["regions"][0]["blocks"][0]["ops"])
    (folder / "model.json").write_text(json.dumps(document))


def assert_is_the_mlp(program):
    expected = Case("dense_mlp").program
    assert str(program) == str(expected)
    assert all((program.parameters[k] == v).all() for k, v in expected.parameters.items())


@pytest.mark.parametrize("tail", ["", "model", "model.json", "model.pdiparams"])
def test_a_folder_a_prefix_or_a_file(folder, tail):
    assert_is_the_mlp(pyir.load(str(folder / tail)))


def test_a_file_as_an_editor_saves_it(folder):
    text = json.dumps(json.loads((folder / "model.json").read_bytes()), indent=2, sort_keys=True)
    (folder / "model.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert_is_the_mlp(pyir.load(folder))


def test_mlir_text_as_an_editor_saves_it(folder):
    (folder / "model.mlir").write_text(str(pyir.load(folder)), "utf-8-sig", newline="\r\n")
    assert_is_the_mlp(pyir.load(folder / "model.mlir"))


def test_loading_and_running_need_no_paddle():
    code = (
        "import sys, pyir; pyir.compile(pyir.load(sys.argv[1])); assert 'paddle' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, CASES / "flow_if"], check=True)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", lambda content: content[:-20], "not valid JSON"),
        ("model.json", lambda content: b"", "not valid JSON"),
        ("model.json", lambda content: b"[" * 100_000, "not valid JSON"),
        ("model.json", lambda content: b'{"a": 1}', "not a program saved by Paddle 3"),
        ("model.json", lambda content: content.replace(b'"I"', b'"J"'), "op .* 'I' is missing"),
        ("model.pdiparams", lambda content: content[:-1], "ends before the end of 'linear_2.w_0'"),
        ("model.pdiparams", lambda content: content * 2, "more than the program's 6 parameters"),
        (
            "model.pdiparams",
            lambda _: (CASES / "flow_if/model.pdiparams").read_bytes(),
            "needs linear_0",
        ),
    ],
)
def test_broken_files(folder, file, change, message):
    (folder / file).write_bytes(change((folder / file).read_bytes()))
    with pytest.raises(pyir.LoadError, match=f"{file}: .*{message}"):
        pyir.load(folder)


def test_missing_files(folder):
    with pytest.raises(pyir.LoadError, match="other: no such file"):
        pyir.load(folder / "other")
    (folder / "model.pdiparams").unlink()
    with pytest.raises(pyir.LoadError, match=r"model\.pdiparams: cannot read the weights"):
        pyir.load(folder)


def test_unsupported_ops_are_listed_together(folder):
    def rename(ops):
        for op in ops:
            op["#"] = {"1.matmul": "1.teleport", "1.tanh": "3.mine"}.get(op["#"], op["#"])

    edit_ops(folder, rename)
    with pytest.raises(pyir.UnsupportedError, match=r"custom_op\.mine \(1\), pd\.teleport \(3\)"):
        pyir.load(folder)


def test_an_unknown_attribute_is_refused(folder):
    extra = {"N": "sharpness", "AT": {"#": "0.a_i32", "D": 2}}
    edit_ops(folder, lambda ops: next(x for x in ops if x["#"] == "1.tanh")["A"].append(extra))
    with pytest.raises(pyir.UnsupportedError, match=r"pd\.tanh .*sharpness"):
        pyir.load(folder)


def test_a_write_to_a_parameter_that_is_never_read(folder):
    def add_write(ops):
        name = {"N": "parameter_name", "AT": {"#": "0.a_str", "D": "dropout_state"}}
        ops.append({"#": "0.set_parameter", "I": ops[-1]["I"], "O": [], "A": [name]})

    edit_ops(folder, add_write)
    assert_is_the_mlp(pyir.load(folder))


def test_an_output_that_is_declared_a_tensor_but_is_an_array(tmp_path):
    def change(ops):
        (array,) = next(op["O"] for op in ops if op["#"] == "1.slice_array")
        array["TT"], ops[-1]["I"] = ops[-1]["O"][0]["TT"], [{"%": array["%"]}]

    edit_ops(folder := shutil.copytree(CASES / "array_slice", tmp_path / "model"), change)
    with pytest.raises(pyir.LoadError, match="outputs must be tensors"):
        pyir.load(folder)
