"""Programs and executables in other threads and processes."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support import assert_all_close, normal
from support.recorded import Case

import pyir
from pyir import f64, pd
from pyir.compiler.iree_compile import Compilation

W = normal(64, 64)


def accumulator():
    """Each call adds its argument to the parameter `total`, and returns `total @ W`."""

    def add(x):
        total = pd.builtin.parameter("total", like=[x]) + x
        pd.builtin.set_parameter(total, "total")
        return total @ W

    program = pyir.trace(add, f64[64, 64])
    program.parameters["total"] = np.zeros((64, 64))
    return program


@pytest.fixture(scope="module", params=["compile", "file"])
def make(request, tmp_path_factory):
    if request.param == "compile":
        return lambda: pyir.compile(accumulator(), threads=2)
    pyir.compile_to_file(accumulator(), file := tmp_path_factory.mktemp("file") / "sum.vmfb")
    return lambda: pyir.load_compiled(file, threads=2)


def test_a_pickled_program_finds_its_code_in_the_cache(monkeypatch):
    case = Case("flow_gru_cell")
    pyir.compile(case.program)
    monkeypatch.delattr(Compilation, "finish")
    case.check_forward(pyir.compile(pickle.loads(pickle.dumps(case.program))))


def test_a_pickled_executable_has_the_state_and_needs_no_compiler(make):
    function, x = make(), normal(64, 64, seed=1)
    function(x)
    function.set_parameters({"constant_0": 3 * W})
    code = (
        "import pickle, sys; sys.modules['iree.compiler'] = None;"
        "f, x = pickle.load(sys.stdin.buffer); pickle.dump(f(x), sys.stdout.buffer)"
    )
    answer = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps((function, x))
    )
    assert_all_close(pickle.loads(answer), [6 * x @ W])


def in_child(action):
    reader, writer = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: writer.send(action()))
    child.start()
    try:
        assert reader.poll(60), "the child hangs"
        return reader.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_goes_on_from_the_state_at_the_fork(make):
    function, x = make(), normal(64, 64, seed=1)
    function(x)
    second, third = in_child(lambda: (function(x), in_child(lambda: function(x))))
    assert_all_close([*second, *third, *function(x)], [2 * x @ W, 3 * x @ W, 2 * x @ W])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_another_thread_is_in_a_call():
    function, stop = pyir.compile(pyir.trace(lambda x: x @ W, f64[None, 64]), threads=2), []
    x = normal(4096, 64)

    def keep_calling():
        while not stop:
            function(x)

    thread = threading.Thread(target=keep_calling)
    thread.start()
    try:
        for _ in range(3):
            assert_all_close(in_child(lambda: function(x[:3])), [x[:3] @ W])
    finally:
        stop.append(True)
        thread.join()


EXITS = """
import atexit, copy, os, queue, sys, threading, time
import numpy as np

def daemon(action):
    def repeat():
        while True:
            action()
    threading.Thread(target=repeat, daemon=True).start()

jobs = queue.Queue()
@atexit.register  # It runs after any handler of pyir's, and still has its thread.
def last_job():
    jobs.put(1.0)
    jobs.join()

import pyir
from pyir import f32, f64, pd

options = {"threads": 2, "resident": sys.argv[1] == "True"}
def count_up(x):
    return pd.while_loop(lambda x: x > 0, lambda x: x + 1, x)
endless = pyir.compile(pyir.trace(count_up, f64), **options)
square, x = pyir.jit(lambda x: x @ x, **options), np.ones((300, 300), "f")
square(x)

for is_used in (False, True):
    if not (child := os.fork()):
        atexit.unregister(last_job)
        sys.exit(is_used and int(square(x)[0, 0] != 300))
    assert os.waitpid(child, 0)[1] == 0

spare = copy.copy(endless)
daemon(lambda: (spare(-jobs.get()), jobs.task_done()))
daemon(lambda: endless(1.0))
daemon(lambda: square(x))
daemon(lambda: copy.copy(spare))
daemon(lambda: pyir.trace(count_up, f64))
time.sleep(0.3)
"""


@pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])
def test_exit_is_quiet_in_children_and_with_daemon_threads(resident):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", EXITS, str(resident)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def test_many_threads_and_shapes():
    script = Path(__file__).parents[2] / "scripts" / "stress.py"
    subprocess.run([sys.executable, script, "--calls", "2000"], check=True)
