"""The signatures, docstrings and stubs that are derived from the declarations."""

import inspect
import pickle
import pydoc
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pyir
from pyir import f32, pd
from pyir.dialects_td.core.declaration import DECLARATIONS, External
from pyir.dialects_td.core.values import Tensor

ROOT = Path(__file__).parents[2]


def test_the_stubs_are_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_stubs.py"))
    stale = [path for path, text in script["stubs"]().items() if path.read_text("utf-8") != text]
    assert stale == [], "run python scripts/write_stubs.py"


def test_help_shows_the_arguments_and_the_meaning():
    text = pydoc.render_doc(pd.conv2d, renderer=pydoc.plaintext)
    assert "conv2d(input: TensorLike, filter: TensorLike, strides: " in text
    assert "A 2-D convolution" in text
    assert "returns (out, indices)" in pd.topk.__doc__
    assert {"conv2d", "zeros", "if_op"} <= set(dir(pd))
    assert {"exp", "exp_", "sum", "at"} <= set(dir(Tensor))
    assert list(inspect.signature(Tensor.prod).parameters) == ["x", "axis", "keepdim", "dtype"]


def test_a_signature_has_the_default_of_the_api_and_not_of_the_ir():
    assert inspect.signature(pd.leaky_relu).parameters["negative_slope"].default == 0.01
    assert inspect.signature(pd.argmax).parameters["axis"].default is None


def traced(builder, arguments, spells_defaults):
    def function(x):
        call = inspect.signature(builder).bind(x, *arguments)
        if spells_defaults:
            call.apply_defaults()
        return builder(*call.args, **call.kwargs)

    return str(pyir.trace(function, f32[2, 3, 4, 4]))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, ()) for name in ("argmax", "cumsum", "cumprod", "cummin", "logcumsumexp")),
        *((name, ()) for name in ("p_norm", "median", "flatten", "clip", "mish", "var")),
        ("argmax", (1,)),
        ("p_norm", (2, 1)),
        ("var", ([1], False, None, 0)),
        ("repeat_interleave", (2,)),
        ("pool2d", ([2, 2],)),
    ],
)
def test_spelling_out_the_defaults_changes_nothing(name, arguments):
    builder = getattr(pd, name)
    assert traced(builder, arguments, True) == traced(builder, arguments, False)


def test_an_argument_that_python_reserves_takes_an_underscore():
    assert "lambda = 5" in str(pyir.trace(lambda x: pd.mish(x, lambda_=5), f32[3]))


def test_a_builder_pickles_and_names_its_op():
    for builder in (pd.relu, pd.if_op, pd.prim.iota, pd.cf.yield_op):
        assert pickle.loads(pickle.dumps(builder)) is builder
    namespaces = {"pd": pd, "pd_prim": pd.prim, "pd_cf": pd.cf, "pd_builtin": pd.builtin}
    for name, declaration in DECLARATIONS.items():
        namespace, op = name.split(".")
        if External not in declaration.traits and namespace in namespaces and op not in pd.__all__:
            assert pyir.op_info(getattr(namespaces[namespace], op)).name == name


USER_FILE = """\
from typing import assert_type

import numpy as np
from pyir import ext, pd


def f(x: ext.Tensor, w: ext.Tensor) -> None:
    assert_type(pd.conv2d(x, w, strides=[2, 2], data_format="NHWC"), ext.Tensor)
    assert_type(pd.topk(x, x.shape[0]), tuple[ext.Tensor, ext.Tensor])
    assert_type(pd.unbind(x), list[ext.Tensor])
    assert_type((2 * x[0] @ np.eye(3) == w).any(), ext.Tensor)
    assert_type(x.exp().sum(1, keepdims=True).reshape(-1, 2).T, ext.Tensor)
    assert_type(pd.box_coder(x, target_box=w), ext.Tensor)
    assert_type(pd.box_coder(x, None, w), ext.Tensor)
    assert_type(pd.zeros([2, x.shape[0]]), ext.Tensor)
    pd.conv2d(x)  # wrong
    pd.conv2d(x, w, stride=2)  # wrong
    pd.conv2d(x, w, data_format="HWC")  # wrong
    pd.conv2(x, w)  # wrong
    pd.relu("x")  # wrong
    pd.softmax(x, 0.5)  # wrong
    pd.box_coder(x)  # wrong
    pd.topk(x, 2).exp()  # wrong
    pd.prim.iotas(0, 1, 2)  # wrong
    x.conv2d(w)  # wrong
    x.sum(axes=1)  # wrong
    x.item()  # wrong
    x + "w"  # wrong
"""


def test_mypy_rejects_wrong_calls_and_accepts_the_docs(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "pyir").symlink_to(ROOT / "pyir")
    files = {"user.py": USER_FILE}
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))
        # A spec is a value, so it gives way to the type that it stands for.
        code = re.sub(
            r"(?<=\w): (pyir\.)?[fiu]\d+(\[[^]]*\])?", ": pyir.ext.Tensor", "".join(blocks)
        )
        files[f"page_{page.stem}.py"] = code
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    options = ["--follow-imports=silent", "--ignore-missing-imports", "--check-untyped-defs"]
    # Of other packages only NumPy's types matter here, and the largest take long to read.
    config = "[mypy]\n[mypy-iree.*,networkx.*,paddle.*,paddlex.*,ray.*]\nfollow_imports = skip\n"
    (tmp_path / "mypy.ini").write_text(config + "follow_imports_for_stubs = true\n")
    command = [sys.executable, "-m", "mypy", *options, *files]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    lines = enumerate(USER_FILE.splitlines(), 1)
    wrong = {f"user.py:{number}" for number, line in lines if line.endswith("# wrong")}
    assert set(re.findall(r"(?m)^(\S+:\d+): error", output)) == wrong, output
