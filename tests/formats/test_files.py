"""What becomes of the files that pyir writes over, and which names and dtypes it reads back."""

import os
import shutil
import stat

import numpy as np
import pytest
from support import CASES, assert_all_close, normal
from support.recorded import Case

import pyir
from pyir import bf16, f32, inference
from pyir.cli import main

MLP = CASES / "dense_mlp"
WRITERS = {
    "m.json": lambda program, path: program.save(path),
    "m.mlirbc": lambda program, path: program.save(path),
    "m.vmfb": pyir.compile_to_file,
    "m.mlir": lambda program, path: pyir.to_linalg(program, weights="external").save(path),
    "m.dot": pyir.draw,
    "m.txt": lambda program, path: main(["opt", str(MLP), "-o", str(path)]),
    "PdOps.td": lambda program, path: pyir.export_dialects(path.parent),
}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def program():
    return pyir.trace(lambda x: x @ normal(8, 8, dtype=np.float32), f32[1, 8])


def modes(folder):
    return {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_keeps_its_mode_and_new_companions_share_it(name, program, tmp_path):
    (path := tmp_path / name).touch(0o640)
    os.utime(path, (0, 0))
    WRITERS[name](program, path)
    assert modes(tmp_path) == {0o640}
    assert path.stat().st_size and path.stat().st_mtime


def test_new_files_follow_the_umask(program, tmp_path):
    program.save(tmp_path / "m.json")
    assert modes(tmp_path) == {0o644}


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_stay_links(link, program, tmp_path):
    (target := tmp_path / "target").touch(0o600)
    link(target, tmp_path / "m.mlir")
    program.save(tmp_path / "m.mlir")
    assert target.read_text() == str(program) and modes(tmp_path) == {0o600}
    assert len(list(tmp_path.iterdir())) == 3


def test_a_file_that_cannot_be_given_away_is_written_in_place(program, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (path := tmp_path / "m.mlir").touch()
    before = path.stat().st_ino
    monkeypatch.setattr(os, "chown", refuse)
    program.save(path)
    assert path.stat().st_ino == before and path.read_text() == str(program)


def test_a_read_only_file_stays_and_so_do_its_companions(program, tmp_path, monkeypatch):
    (path := tmp_path / "m.json").touch(0o444)
    if os.geteuid() == 0:  # Root may write anything.
        monkeypatch.setattr(os, "access", lambda file, _: file.stat().st_mode & stat.S_IWUSR)
    with pytest.raises(pyir.Error, match=r"m\.json: cannot write the file: Permission denied"):
        program.save(path)
    assert list(tmp_path.iterdir()) == [path] and not path.read_bytes()


@pytest.mark.parametrize("weights", ["MODEL.PDIPARAMS", "MODEL.pdiparams"])
def test_the_case_of_a_suffix_means_nothing(weights, tmp_path):
    shutil.copy(MLP / "model.json", tmp_path / "MODEL.JSON")
    shutil.copy(MLP / "model.pdiparams", tmp_path / weights)
    case = Case("dense_mlp")
    for name in ("MODEL.JSON", weights, "MODEL", ""):
        np.testing.assert_equal(pyir.load(tmp_path / name).parameters, case.program.parameters)
    case.program.save(tmp_path / "MODEL.Json")
    case.program.save(tmp_path / "MODEL.MLIRBC")
    assert (tmp_path / "MODEL.MLIRBC").read_bytes().startswith(b"ML\xefR")
    assert pyir.load(tmp_path / "MODEL.MLIRBC").parameters.keys() == case.program.parameters.keys()
    assert len(list(tmp_path.iterdir())) == 4


def test_the_command_takes_suffixes_in_capitals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["opt", str(MLP), "-o", "M.JSON"]) == 0
    assert main(["inspect", "M.JSON", "--graph", "M.DOT"]) == 0
    assert main(["compile", "M.JSON", "-o", "M.VMFB"]) == 0
    assert main(["inspect", "M.VMFB"]) == 0
    run = Case("dense_mlp").runs[0]
    assert_all_close(inference.Config("M.VMFB").executable()(run["in.0"]), [run["out.0"]])


def test_bfloat16_goes_out_as_float32_and_comes_back(tmp_path, monkeypatch, capsys):
    def run(x):
        np.save("x.npy", x)
        return main(["run", "m.json", "--input", "x=x.npy", "--threads", "1", "-o", "out.npz"])

    monkeypatch.chdir(tmp_path)
    pyir.trace(lambda x: -x, bf16[3]).save("m.json")
    x = np.float32([1.5, -np.inf, 2.0**100])
    for given in (x, x.astype("bfloat16")):
        assert run(given) == 0
        assert_all_close(np.load("out.npz").values(), [-x], tolerance=1e-40)
        assert "pyir: warning: .npz files have no bfloat16" in capsys.readouterr().err
    assert run(np.float32([0.1, 0, 0])) == 1
    assert "must be bfloat16[3], not float32[3]" in capsys.readouterr().err


def test_external_bfloat16_weights_are_numbers(tmp_path):
    w = normal(8, 8).astype("bfloat16")
    exported = pyir.to_linalg(pyir.trace(lambda x: x @ w, bf16[1, 8]), weights="external")
    with pytest.warns(UserWarning, match="float32 holds constant_0"):
        exported.save(tmp_path / "m.mlir")
    np.testing.assert_array_equal(np.load(tmp_path / "m.npz")["constant_0"], w.astype(np.float32))
