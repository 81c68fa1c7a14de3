"""Timeouts and signals, at any moment of a call."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from support import compiled

import pyir
from pyir import f32, f64, i64, pd
from pyir.runtime import devices


@contextmanager
def handling(handler, *numbers):
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, old in previous.items():
            signal.signal(number, old)


def layers(x):
    for _ in range(12):
        x = pd.tanh(x @ x)
    return x


def endless_layers(x):
    return pd.while_loop(lambda x: x[0, 0] < 2, layers, x)


@pytest.fixture(scope="module", params=[True, False], ids=["resident", "hosted"])
def counting(request):
    """Counts the calls that end. After the layers, it looks up the row `n`."""

    def f(x, n, has_loop):
        pd.builtin.set_parameter(pd.builtin.parameter("calls", like=[n]) + 1, "calls")
        y = pd.cond(has_loop, lambda: endless_layers(x), lambda: layers(x))
        return pd.gather(y, (y[0, :1] > 2).astype("int64") + n)

    program = pyir.trace(f, f32[None, None], i64, pyir.boolean)
    program.parameters["calls"] = np.array(0)
    return pyir.compile(program, threads=1, resident=request.param)


@pytest.mark.parametrize("has_loop", [False, True])
def test_a_timeout_takes_effect_between_kernels(counting, has_loop):
    before = counting.state()
    with pytest.raises(pyir.CallTimeoutError):
        counting(np.ones((600, 600), "f"), 10**6, has_loop, timeout=0.001)
    assert counting.state() == before


def test_ctrl_c_takes_effect_between_kernels(counting):
    x, before = np.ones((1500, 1500), "f"), counting.state()
    with handling(signal.default_int_handler, signal.SIGALRM), pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        counting(x, 0, False)
    assert counting.state() == before
    assert counting(np.zeros((2, 2), "f"), 0, False, timeout=60)[0].tolist() == [[0, 0]]
    assert counting.state() == {"calls": before["calls"] + 1}


@pytest.fixture(scope="module", params=[True, False], ids=["resident", "hosted"])
def halve(request):
    """Never ends on an infinite argument."""

    def f(x):
        return pd.while_loop(lambda x: x > 1, lambda x: x / 2, x)

    return compiled(f, f64, threads=1, resident=request.param)


def test_a_timeout_ends_a_loop_on_any_thread(halve):
    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(halve, np.inf, timeout=0.1) for _ in range(2)]
    assert all(isinstance(call.exception(), pyir.CallTimeoutError) for call in calls)
    assert halve(12.0) == halve(12.0, timeout=60) == (0.75,)


@pytest.mark.parametrize("numbers", [[signal.SIGINT], [signal.SIGINT, signal.SIGUSR1]])
def test_signals_end_a_loop(halve, numbers):
    def send():
        for number in numbers:
            os.kill(os.getpid(), number)

    def interrupt(_, frame):
        if "pyir/runtime" in frame.f_code.co_filename:
            raise KeyboardInterrupt

    timer = threading.Timer(0.1, send)
    with handling(interrupt, *numbers):
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            halve(np.inf, timeout=60)
        timer.join()
    assert halve(12.0) == (0.75,)
    with pytest.raises(pyir.CallTimeoutError):
        halve(np.inf, timeout=0.01)


def test_a_handler_cannot_enter_the_call_that_it_interrupted(halve):
    refusal = pytest.raises(pyir.ExecutionError, match="signal handler")
    with handling(lambda *_: halve(3.0), signal.SIGALRM), refusal:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        halve(np.inf, timeout=60)
    assert halve(12.0) == (0.75,)


def shared_product():
    return compiled(lambda x: pd.tanh(x @ x.T) + 1, f32[None, 64], threads=2)


def assert_no_worker_is_owed(function):
    """The count of workers must fall to 0, or else nothing asks for them again."""
    runner, deadline = function._runner, time.monotonic() + 30
    while runner._words[runner._layout["words"]["awake"]]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_interrupts_at_any_moment_leave_the_executable_whole():
    function, random = shared_product(), np.random.default_rng(0)
    inputs = [np.zeros((rows, 64), "f") for rows in (100, 200, 400)]
    gc.collect()  # Python drops an interrupt that strikes in a finaliser.
    with handling(signal.default_int_handler, signal.SIGALRM):
        for delay in random.uniform(1e-6, 3e-4, 1500):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10_000):
                    function(inputs[random.integers(3)], timeout=60)
    assert_no_worker_is_owed(function)
    with ThreadPoolExecutor(1) as pool:
        assert (pool.submit(function, inputs[2], timeout=60).result()[0] == 1).all()
    runner = function._runner
    assert set(runner._blocks) <= set(runner._words)


def test_a_failed_start_of_threads_is_tried_again(monkeypatch):
    def refuse(workers):
        raise pyir.DeviceError("no threads")

    function, x = shared_product(), np.zeros((400, 64), "f")
    with monkeypatch.context() as patch:
        patch.setattr(devices, "cpu", refuse)
        for _ in range(2):
            with pytest.raises(pyir.DeviceError, match="no threads"):
                function(x)
    assert_no_worker_is_owed(function)
    assert (function(x)[0] == 1).all()
