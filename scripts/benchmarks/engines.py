"""The engines that run a saved model. Each imports its library only when it is opened."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Runner = Callable[[Sequence[Any]], Sequence[Any]]


def open_pyir(model: Path, threads: int, scratch: Path, target: str | None = None) -> Runner:
    import pyir

    function = pyir.compile(model, threads=threads, target=target)
    return lambda inputs: function(*inputs)


def open_paddle(model: Path, threads: int, scratch: Path, onednn: bool) -> Runner:
    from paddle import inference

    config = inference.Config(str(model), str(model.with_suffix(".pdiparams")))
    config.disable_gpu()
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(threads)
    config.enable_onednn() if onednn else config.disable_onednn()
    predictor = inference.create_predictor(config)
    feeds = [predictor.get_input_handle(name) for name in predictor.get_input_names()]
    fetches = [predictor.get_output_handle(name) for name in predictor.get_output_names()]

    def run(inputs: Sequence[Any]) -> Sequence[Any]:
        for feed, array in zip(feeds, inputs, strict=True):
            feed.copy_from_cpu(array)
        predictor.run()
        return [fetch.copy_to_cpu() for fetch in fetches]

    return run


def as_onnx(model: Path, scratch: Path) -> str:
    converted = scratch / "model.onnx"
    if not converted.exists():
        command = [Path(sys.executable).with_name("paddle2onnx"), "--model_dir", model.parent]
        command += ["--model_filename", model.name, "--save_file", converted]
        command += ["--params_filename", model.with_suffix(".pdiparams").name]
        command += ["--opset_version", "19", "--optimize_tool", "None"]
        subprocess.run(command, capture_output=True, check=True)
    return str(converted)


def open_onnxruntime(model: Path, threads: int, scratch: Path) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(as_onnx(model, scratch), options)
    names = [entry.name for entry in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def open_openvino(model: Path, threads: int, scratch: Path) -> Runner:
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
    }
    compiled = openvino.Core().compile_model(as_onnx(model, scratch), "CPU", settings)
    request = compiled.create_infer_request()
    return lambda inputs: request.infer(list(inputs)).to_tuple()


ENGINES: dict[str, Callable[[Path, int, Path], Runner]] = {
    "paddle": partial(open_paddle, onednn=False),
    "paddle-onednn": partial(open_paddle, onednn=True),
    "onnxruntime": open_onnxruntime,
    "openvino": open_openvino,
    "pyir": open_pyir,
    "pyir-avx2": partial(open_pyir, target="avx2"),
}
