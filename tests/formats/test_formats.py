"""Stored files of each format still open. scripts/store_formats.py writes them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import CASES, assert_all_close, assert_close, normal
from support.fuzzing import FORMATS
from support.recorded import Case

import pyir
from pyir.runtime import container, manifest
from pyir.runtime.targets import PROCESSORS

CURRENT = FORMATS / str(manifest.FORMAT_VERSION)
NATIVE, FOREIGN = (
    CURRENT / f"{name}.vmfb"
    for name in sorted(["avx2", "neon"], key=lambda name: not PROCESSORS[name].is_present)
)


@pytest.fixture(scope="module")
def case():
    return Case("flow_gru_cell")


@pytest.mark.parametrize("file", sorted(FORMATS.glob("*/model.[jm]*")), ids=lambda x: x.name)
def test_stored_programs_and_weights(case, file):
    case.check_forward(pyir.compile(pyir.load(file)))


@pytest.mark.parametrize("version", range(1, manifest.FORMAT_VERSION + 1))
def test_stored_compiled_files(case, version):
    case.check_forward(pyir.load_compiled(FORMATS / str(version) / NATIVE.name))


def test_a_file_for_another_processor():
    with pytest.raises(pyir.LoadError, match=f"for {FOREIGN.stem}, which this processor lacks"):
        pyir.load_compiled(FOREIGN)


def test_a_file_for_another_runtime(monkeypatch):
    monkeypatch.setattr(container, "version", lambda _: "3.2.0")
    with pytest.raises(pyir.LoadError, match=r"is for iree-base-runtime .* 3\.2\.0 is installed"):
        pyir.load_compiled(NATIVE)


def test_a_file_of_another_format(monkeypatch):
    monkeypatch.setattr(manifest, "FORMAT_VERSION", 0)
    with pytest.raises(pyir.LoadError, match=f"has format {CURRENT.name}"):
        pyir.load_compiled(NATIVE)


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda x: x[:-500], "cut short"), (lambda x: x[:-500] + b"?" + x[-500:], "damaged")],
)
def test_a_damaged_compiled_file(tmp_path, change, message):
    (tmp_path / "m.vmfb").write_bytes(change(NATIVE.read_bytes()))
    with pytest.raises(pyir.LoadError, match=rf"m\.vmfb: .*{message}"):
        pyir.load_compiled(tmp_path / "m.vmfb")


def saved_inputs(case, folder):
    files = [folder / f"{key}.npy" for key in case.inputs]
    for key, file in zip(case.inputs, files, strict=True):
        np.save(file, case.runs[0][key])
    return files


def test_iree_run_module_runs_it(case, tmp_path):
    outputs = [tmp_path / f"{key}.npy" for key in case.outputs]
    command = [Path(sys.executable).with_name("iree-run-module"), f"--module={NATIVE}"]
    command += ["--device=local-task", "--function=main", *(f"--output=@{x}" for x in outputs)]
    subprocess.run(command + [f"--input=@{x}" for x in saved_inputs(case, tmp_path)], check=True)
    assert_all_close(
        map(np.load, outputs), [case.runs[0][key] for key in case.outputs], normwise=True
    )


def test_the_command_runs_it_with_only_the_runtime_and_numpy(case, tmp_path):
    def bare(*arguments):
        absent = ["iree.compiler", "optree", "platformdirs", "rich", "sympy"]
        code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import pyir.__main__"
        return subprocess.run([sys.executable, "-c", code, *arguments], stderr=subprocess.PIPE)

    pairs = zip(case.program.inputs, saved_inputs(case, tmp_path), strict=True)
    done = bare("run", NATIVE, *(f"--input={k}={v}" for k, v in pairs), "-o", tmp_path / "o.npz")
    assert done.returncode == 0, done.stderr
    assert_close(
        np.load(tmp_path / "o.npz")[case.program.outputs[0]], case.runs[0]["out.0"], normwise=True
    )
    assert bare("inspect", NATIVE).returncode == 0
    for command in ("run", "inspect", "opt"):
        (line,) = bare(command, case.folder).stderr.splitlines()
        assert b"install pyir with its dependencies" in line


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5, 99])
def test_every_version_of_paddles_format_is_tried(version, tmp_path):
    """Older versions store attributes in narrower types, and newer ones may add fields."""
    folder = shutil.copytree(CASES / "dense_conv_net", tmp_path / "model")
    text = (folder / "model.json").read_text()
    document = json.loads(text.replace("a_i64", "a_i32") if version < 4 else text)
    document["base_code"] |= {"version": version} | ({"new": 1} if version > 4 else {})
    (folder / "model.json").write_text(text := json.dumps(document))
    assert str(pyir.load(folder)) == str(pyir.load(CASES / "dense_conv_net"))

    (folder / "model.json").write_text(text.replace('"dilations"', '"contractions"'))
    with pytest.raises(pyir.UnsupportedError, match=r"conv2d .*contractions") as caught:
        pyir.load(folder)
    assert (f"version {version}" in str(caught.value)) == (version > 4)


SAVE_AS_PADDLE_2 = """
import numpy as np, paddle
class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.body = paddle.nn.Sequential(paddle.nn.Conv2D(3, 3, 1), paddle.nn.BatchNorm2D(3))
    def forward(self, z, a):
        return self.body(z) - 2 * a
net = Net()
net.eval()
np.save("y.npy", net(*(paddle.to_tensor(np.load(f"{x}.npy")) for x in "za")).numpy())
paddle.jit.save(net, "inference", [paddle.static.InputSpec([None, 3, 2, 2], name=x) for x in "za"])
"""


def test_paddle_translates_a_pdmodel(tmp_path):
    pytest.importorskip("paddle")
    z, a = (normal(2, 3, 2, 2, dtype=np.float32, seed=n) for n in range(2))
    np.save(tmp_path / "z.npy", z), np.save(tmp_path / "a.npy", a)
    old = os.environ | {"FLAGS_enable_pir_api": "0"}
    (tmp_path / "save.py").write_text(SAVE_AS_PADDLE_2)
    subprocess.run([sys.executable, "save.py"], cwd=tmp_path, env=old, check=True)
    assert not list(tmp_path.glob("*.json"))
    assert_all_close(
        pyir.compile(pyir.load(tmp_path))(z, a), [np.load(tmp_path / "y.npy")], normwise=True
    )

    (tmp_path / "inference.pdmodel").write_bytes(b"\n\xff not a program")
    with pytest.raises(pyir.LoadError, match=r"inference\.pdmodel: Paddle .*Failed to parse"):
        pyir.load(tmp_path / "inference")


def test_a_pdmodel_without_paddle(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "paddle", None)
    (tmp_path / "model.pdmodel").write_bytes(b"\n")
    with pytest.raises(pyir.LoadError, match=r"Paddle 2's format.* extra `paddle`"):
        pyir.load(tmp_path)
