"""Calls to LAPACK: which matrices take them, and a process with threads, forks, or no SciPy."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg
from support import assert_all_close, assert_close, compiled, normal

import pyir
from pyir import pd
from pyir.runtime import blas_threads, lapack

OPEN = pyir.TensorSpec("", np.dtype(np.float64), (None, None))


def run(source, *arguments):
    subprocess.run([sys.executable, "-c", source, *map(str, arguments)], check=True, timeout=120)


def definite(size, dtype=np.float64):
    root = normal(size, size, 2) @ [1, 1j if np.dtype(dtype).kind == "c" else 0]
    return (root @ root.conj().T + size * np.eye(size)).astype(dtype)


def eliminations(a, b):
    return pd.cholesky(a), pd.solve(a[::-1], b), pd.triangular_solve(a, b[:, :1])


def by_scipy(a, b):
    upper = scipy.linalg.solve_triangular(a, b[:, :1])
    return scipy.linalg.cholesky(a, lower=True), scipy.linalg.solve(a[::-1], b), upper


@pytest.fixture
def routines(monkeypatch):
    """The names of those that are called."""
    names, prepare = [], lapack.prepare
    monkeypatch.setattr(lapack, "prepare", lambda name, *x: names.append(name) or prepare(name, *x))
    return names


@pytest.fixture(scope="module")
def solvers(tmp_path_factory):
    path = tmp_path_factory.mktemp("lapack") / "solvers.vmfb"
    pyir.compile_to_file(pyir.trace(eliminations, OPEN, OPEN), path)
    return path


def test_the_size_of_a_matrix_decides_in_each_call(solvers, routines):
    function = pyir.load_compiled(solvers)
    for size, wanted in ((6, set()), (200, {"cholesky", "lu", "substitute"})):
        a, b = definite(size), normal(size, 3)
        assert_all_close(function(a, b), by_scipy(a, b), normwise=True)
        assert set(routines) == wanted


def test_large_matrices_fail_as_small_ones_do(solvers):
    function, b = pyir.load_compiled(solvers), np.ones((100, 1))
    for number in (-1, np.nan, np.inf):
        a = definite(100)
        a[40, 40] = number
        with pytest.raises(pyir.ExecutionError, match="not positive definite"):
            function(a, b)
    a = np.eye(100)
    a[:2, :2] = [[1, 2], [0.5, 1]]  # Its lower triangle is that of a definite matrix.
    with pytest.raises(pyir.ExecutionError, match="singular"):
        function(a, b)


def test_lapack_may_decline(solvers, routines):
    """OpenBLAS skips such pivots, or multiplies by their infinite reciprocals."""
    a, b = np.eye(128) * 1e-310, np.full((128, 3), 1e-310)
    assert_close(pyir.load_compiled(solvers)(a, b)[1], np.ones((128, 3)))
    assert {"lu", "substitute"} <= set(routines)


def test_large_complex_matrices_in_a_batch_that_broadcasts(routines):
    def solved(a, b):
        return pd.cholesky_solve(b, pd.cholesky(a)), pd.solve(a, b)

    a, b = definite(128, np.complex64), (normal(2, 128, 3, 2) @ [1, 1j]).astype(np.complex64)
    assert_all_close(compiled(solved, a, b)(a, b), [np.linalg.solve(a, b)] * 2, normwise=True)
    assert set(routines) == {"cholesky", "lu", "substitute"}


def spectra(x, trips):
    return pd.fori_loop(0, trips, lambda i, s: s + pd.svdvals(x + s[0] / 1e30), x[0] * 0)


@pytest.fixture(scope="module", params=[True, False], ids=["resident", "hosted"])
def looping(request):
    return compiled(spectra, OPEN, np.int64(0), resident=request.param, threads=2)


def test_a_loop_of_calls_ends_at_its_timeout_or_at_an_error(looping):
    x = normal(5, 5)
    with pytest.raises(pyir.CallTimeoutError):
        looping(x, np.int64(2**60), timeout=0.05)
    with pytest.raises(pyir.ExecutionError, match="holds a NaN"):
        looping(x * np.nan, np.int64(1))
    assert_close(looping(x, np.int64(3))[0], 3 * scipy.linalg.svdvals(x))


def test_an_interrupt_in_a_routine_ends_the_call(looping, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(lapack._ROUTINES, "svd", interrupt)
        looping(np.eye(40), np.int64(1))
    assert_close(looping(np.eye(40), np.int64(1))[0], np.ones(40))


def test_blas_takes_no_more_threads_than_the_executable(solvers, monkeypatch):
    (count, _), seen = blas_threads._controls(lapack.LIBRARY), set()
    before = count()
    monkeypatch.setattr(lapack, "_require_finite", lambda _: seen.add(count()))
    for threads in (1, 2):
        seen.clear()
        pyir.load_compiled(solvers, threads)(definite(300), normal(300, 2))
        assert (seen, count()) == ({min(threads, before)}, before)


WITHOUT_SCIPY = """
import pickle, sys
import numpy as np, pytest, pyir

function = pyir.load_compiled(sys.argv[1])
function(np.eye(5), np.ones((5, 1)))
assert "scipy" not in sys.modules
sys.modules["scipy"] = None
assert (function(4 * np.eye(100), np.ones((100, 1)))[0] == 2 * np.eye(100)).all()
with pytest.raises(pyir.MissingPackageError, match="pd.svdvals .* needs scipy.* extra `lapack`"):
    pickle.load(open(sys.argv[2], "rb"))
"""


def test_without_scipy_only_the_ops_that_need_it_fail(solvers, looping, tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(looping))
    run(WITHOUT_SCIPY, solvers, tmp_path / "pickle")


def test_irees_own_runtime_runs_large_matrices_inline(solvers):
    import iree.runtime as rt

    module = rt.load_vm_flatbuffer(solvers.read_bytes(), driver="local-sync")
    a, b = definite(100), normal(100, 3)
    assert_all_close([x.to_host() for x in module.main(a, b)], by_scipy(a, b), normwise=True)


FORKS_AND_SMALL_STACKS = """
import os, pickle, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pyir

solvers, spectra = pyir.load_compiled(sys.argv[1], 2), pickle.load(open(sys.argv[2], "rb"))

def work(size):
    a = np.eye(size) + 1
    assert np.allclose(solvers(a, a)[1], np.eye(size)[::-1])
    assert np.isclose(spectra(a, np.int64(1))[0][0], size + 1)

threading.stack_size(64 * 1024)
pending = ThreadPoolExecutor(1).map(work, [16, 100, *[250] * 6])
for _ in range(3):
    if not (child := os.fork()):
        signal.alarm(60)
        work(250)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
list(pending)
"""


def test_calls_on_a_small_stack_beside_forks(solvers, looping, tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(looping))
    run(FORKS_AND_SMALL_STACKS, solvers, tmp_path / "pickle")
