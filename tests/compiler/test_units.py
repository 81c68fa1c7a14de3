"""Compiling in several units, and the processes that do it."""

import errno
import os
import re
import signal
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import assert_close, compiled, normal

import pyir
from pyir import f32, pd
from pyir.compiler import iree_compile, tools, units
from pyir.compiler.generation import generate
from pyir.compiler.options import Options, target_for
from pyir.lowering.math import elementary

WEIGHTS = [normal(n, n + 16, dtype=np.float32) / 8 for n in (48, 64, 80)]


def network(x, tanh=pd.tanh):
    for weight in WEIGHTS:
        x = tanh(x @ weight)
    return x


@pytest.fixture(scope="module")
def program():
    return pyir.trace(network, f32[None, 48])


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    """The folder for temporary files. A shell would split its name."""
    (folder := tmp_path / "a b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PYIR_CACHE_DIR", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def compiled_units(monkeypatch):
    found, bytecode = [], units.Unit.bytecode
    monkeypatch.setattr(units.Unit, "bytecode", lambda unit: found.append(unit) or bytecode(unit))
    return found


@pytest.fixture
def small_units(monkeypatch, compiled_units):
    monkeypatch.setattr(units, "UNIT_SIZE", 600)
    monkeypatch.setattr(units, "LARGEST_INLINED", 30)
    return compiled_units


def test_a_small_program_has_no_unit(compiled_units):
    x = normal(2, dtype=np.float32)
    assert_close(*compiled(lambda x: x + 1, f32[2])(x), x + 1)
    assert not compiled_units


def test_units_link_into_one_program_and_leave_no_file(program, small_units, scratch):
    x = normal(500, 48, dtype=np.float32)
    assert_close(*pyir.compile(program, threads=2)(x), network(x, np.tanh), normwise=True)
    assert len(small_units) > 2
    assert not list(scratch.iterdir())


def test_kernels_compile_before_the_program_is_whole(program, small_units, monkeypatch):
    counts, finish = [], iree_compile.Compilation.finish
    monkeypatch.setattr(
        iree_compile.Compilation,
        "finish",
        lambda *given: counts.append(len(small_units)) or finish(*given),
    )
    pyir.compile(program)
    assert 0 < counts[0] < len(small_units)


def layers(x, weight, count, tanh=pd.tanh):
    for _ in range(count):
        x = tanh(x @ weight)
    return x


def test_a_long_row_of_calls_is_not_optimised(compiled_units):
    x, weight = normal(3, 8, dtype=np.float32), normal(8, 8, dtype=np.float32) / 3
    function = compiled(lambda x, w: layers(x, w, 120), f32[None, 8], f32[8, 8])
    assert_close(*function(x, weight), layers(x, weight, 120, np.tanh), normwise=True)
    assert [unit.is_optimised for unit in compiled_units].count(False) == 1


def test_a_long_loop_is_optimised(compiled_units):
    def repeat(x, weight, trips):
        return pd.while_loop(
            lambda i, _: i < trips, lambda i, x: (i + 1, layers(x, weight, 120)), (trips * 0, x)
        )[1]

    x, weight = normal(3, 8, dtype=np.float32), normal(8, 8, dtype=np.float32) / 3
    function = compiled(repeat, f32[None, 8], f32[8, 8], pyir.i64)
    assert_close(*function(x, weight, 2), layers(x, weight, 240, np.tanh), normwise=True)
    assert compiled_units
    assert all(unit.is_optimised for unit in compiled_units)


def test_a_unit_finds_the_math_library(small_units, monkeypatch):
    monkeypatch.delitem(elementary._ANY_WIDTH, "arith.remf")  # LLVM then calls fmodf.
    x, y = normal(2, 100, dtype=np.float32)
    assert_close(*compiled(lambda x, y: x % y, f32[None], f32[None])(x, y), x % y)
    assert small_units


@pytest.mark.parametrize("target", ["avx512", "avx2", "neon"])
def test_the_code_is_the_same_on_any_count_of_cores(target, program, small_units, monkeypatch):
    results = set()
    for cores in (1, 5):
        monkeypatch.setattr(tools, "usable_cores", lambda cores=cores: cores)
        results.add(generate(program, Options(target_for("cpu", target))))
    assert len(results) == 1
    assert small_units


def test_a_unit_that_fails_is_a_compile_error(program, small_units, scratch, monkeypatch):
    before = psutil.Process().children(recursive=True)
    monkeypatch.setattr(iree_compile, "_TO_OBJECT", "no-such-pass")
    with pytest.raises(pyir.CompileError, match="no-such-pass"):
        pyir.compile(program)
    assert psutil.Process().children(recursive=True) == before
    assert not list(scratch.iterdir())


def test_a_full_temporary_folder_is_a_compile_error(program, scratch, monkeypatch):
    def fail(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(pyir.CompileError, match=f"{re.escape(str(scratch))}.*No space left"):
        pyir.compile(program)
    assert not list(scratch.iterdir())


def test_ctrl_c_ends_the_tools(scratch, monkeypatch):
    monkeypatch.setattr(tools, "usable_cores", lambda: 3)
    before = set(psutil.Process().children())
    with pytest.raises(KeyboardInterrupt), tools.Tools() as running:
        os.mkfifo(next(scratch.iterdir()) / "never written")
        for _ in range(4):
            running.submit("iree-opt", "never written", os.devnull)
        running.poll()
        started = set(psutil.Process().children()) - before
        signal.default_int_handler(signal.SIGINT, None)
    assert len(started) == 2  # The caller keeps a core.
    assert set(psutil.Process().children()) == before
    assert not list(scratch.iterdir())
