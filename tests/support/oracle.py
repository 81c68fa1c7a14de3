"""Paddle as the oracle: it saves programs for pyir to read, and runs them eagerly."""

import contextlib
import os

import pytest

os.environ.setdefault("GLOG_minloglevel", "2")
paddle = pytest.importorskip("paddle", reason="needs paddlepaddle, from the extra `paddle`")


@contextlib.contextmanager
def static_graph():
    paddle.enable_static()
    try:
        with paddle.static.program_guard(
            program := paddle.static.Program(), paddle.static.Program()
        ):
            yield program
    finally:
        paddle.disable_static()


def placeholder(name, shape, dtype):
    value = paddle.static.data(name, shape, dtype)
    value.stop_gradient = "float" not in dtype and "complex" not in dtype
    return value


def save(program, outputs, path):
    """Unlike `save_inference_model`, this prunes nothing, and so keeps every in-place op."""
    for i, output in enumerate(outputs):
        paddle._pir_ops.fetch(output, f"out{i}", i)
    paddle.base.core.serialize_pir_program(program, str(path))
    return path
