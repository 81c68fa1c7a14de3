"""Programs from Paddle's live objects, by way of the files that Paddle saves for them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyir.errors import ArgumentError, LoadError
from pyir.program import Program
from pyir.program.loading import load
from pyir.runtime.signature import TensorSpec


def from_paddle(
    subject: Any, input_spec: Sequence[Any] | None = None, outputs: Sequence[Any] | None = None
) -> Program:
    """Convert a `paddle.nn.Layer`, a function of Paddle tensors, or a `paddle.static.Program`.

    `input_spec` has an `InputSpec`, a spec such as `pyir.f32[None, 3]` or an example for each
    argument. A layer is taken in evaluation mode, as `paddle.jit.save` takes it.

    A static program needs its `data` values as `input_spec`, and the values to give as `outputs`.
    These default to its `data` and `fetch` ops. Its weights come from the global scope.
    """
    try:
        import paddle
    except ImportError:
        raise LoadError("from_paddle needs Paddle: pip install paddlepaddle") from None
    is_static = isinstance(subject, paddle.static.Program)
    if not is_static and (outputs is not None or not callable(subject)):
        wanted = "a static program" if callable(subject) else "a layer, a function or a program"
        raise ArgumentError(f"from_paddle needs {wanted}, not {type(subject).__name__}")
    with tempfile.TemporaryDirectory() as folder:
        prefix = str(Path(folder) / "model")
        try:
            if is_static:
                _save_static(paddle, subject, input_spec, outputs, prefix)
            else:
                _save_callable(paddle, subject, input_spec, prefix)
        except ArgumentError:
            raise
        except Exception as error:  # Paddle raises all kinds.
            raise LoadError(f"Paddle could not convert the program: {error}") from error
        return load(prefix + ".json")


def _save_callable(paddle: Any, subject: Any, specs: Sequence[Any] | None, prefix: str) -> None:
    def convert(spec: Any) -> Any:
        if isinstance(spec, TensorSpec | np.ndarray):
            name = getattr(spec, "name", "") or None
            return paddle.static.InputSpec(list(spec.shape), spec.dtype.name, name)
        return spec

    specs = None if specs is None else paddle.utils.map_structure(convert, list(specs))
    if not isinstance(subject, paddle.nn.Layer):
        subject = paddle.jit.to_static(subject, input_spec=specs, full_graph=True)
        paddle.jit.save(subject, prefix)
        return
    modes = [(layer, layer.training) for layer in subject.sublayers(include_self=True)]
    try:
        paddle.jit.save(subject, prefix, input_spec=specs)
    finally:
        for layer, is_training in modes:
            layer.training = is_training


def _save_static(paddle: Any, program: Any, inputs: Any, outputs: Any, prefix: str) -> None:
    ops = program.global_block().ops
    if inputs is None:
        inputs = [op.result(0) for op in ops if op.name() in ("pd_op.data", "pd_op.feed")]
    if outputs is None:
        outputs = [op.operand_source(0) for op in ops if op.name() == "pd_op.fetch"]
    if not outputs:
        raise ArgumentError("the program has no fetch ops; name its results with outputs=")
    executor = paddle.static.Executor(paddle.CPUPlace())
    with paddle.base.framework._dygraph_guard(None):
        paddle.static.save_inference_model(
            prefix, list(inputs), list(outputs), executor, program=program
        )
