"""The engines that run a saved model, and the routes to each. They import only when opened."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from measuring import import_pyir

Runner = Callable[[Sequence[Any]], Sequence[Any]]
Shapes = Sequence[tuple[int, ...]]


def open_pyir(
    model: Path,
    threads: int,
    shapes: Shapes,
    target: str | None = None,
    checkout: Path | None = None,
) -> Runner:
    pyir = import_pyir(checkout)
    function = pyir.compile(model, threads=threads, target=target)
    return lambda inputs: function(*inputs)


def open_paddle(model: Path, threads: int, shapes: Shapes, onednn: bool) -> Runner:
    from paddle import inference

    config = inference.Config(str(model), str(model.with_suffix(".pdiparams")))
    config.disable_gpu()
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(threads)
    config.enable_new_ir(model.suffix == ".json")  # Paddle 2's files keep Paddle 2's passes.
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


def converted(model: Path, scratch: Path) -> Path:
    onnx = scratch / "converted.onnx"
    if not onnx.exists():
        command = [Path(sys.executable).with_name("paddle2onnx"), "--model_dir", model.parent]
        command += ["--model_filename", model.name, "--save_file", onnx]
        command += ["--params_filename", model.with_suffix(".pdiparams").name]
        command += ["--opset_version", "19", "--optimize_tool", "None"]
        subprocess.run(command, capture_output=True, check=True)
    return onnx


def open_onnxruntime(model: Path, threads: int, shapes: Shapes) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    names = [entry.name for entry in session.get_inputs()]
    if shapes:
        for entry, shape in zip(session.get_inputs(), shapes, strict=True):
            for name, extent in zip(entry.shape, shape, strict=True):
                if isinstance(name, str):
                    options.add_free_dimension_override_by_name(name, extent)
        del session  # Or it would count in the peak memory.
        session = onnxruntime.InferenceSession(model, options)
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def open_openvino(model: Path, threads: int, shapes: Shapes) -> Runner:
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
    }
    core = openvino.Core()
    network = core.read_model(model)
    if shapes:
        network.reshape(dict(enumerate(map(list, shapes))))
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    return lambda inputs: request.infer(list(inputs), share_inputs=True).to_tuple()


@dataclass(frozen=True)
class Route:
    """One way to run a model on an engine."""

    open: Callable[[Path, int, Shapes], Runner]
    source: str  # The suffix of a file beside the model, or "paddle2onnx".
    is_pinned: bool = False  # Whether the engine is told the shapes of the inputs.
    note: str = ""

    def __call__(self, model: Path, threads: int, shapes: Shapes, scratch: Path) -> Runner:
        is_converted = self.source == "paddle2onnx"
        file = converted(model, scratch) if is_converted else model.with_suffix(self.source)
        return self.open(file, threads, shapes if self.is_pinned else [])

    def is_open_to(self, model: Path, has_one_size: bool) -> bool:
        has_file = self.source == "paddle2onnx" or model.with_suffix(self.source).exists()
        return has_file and (has_one_size or not self.is_pinned)

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.source, self.note, "pinned" if self.is_pinned else ""]))


def _routes(open: Callable[[Path, int, Shapes], Runner], *sources: str) -> list[Route]:
    return [Route(open, source, is_pinned) for source in sources for is_pinned in (True, False)]


# The first route of all gives the expected results.
ENGINES: dict[str, list[Route]] = {
    "paddle": [
        Route(partial(open_paddle, onednn=onednn), source, note="oneDNN" if onednn else "")
        for source, onednn in [(".json", False), (".json", True), (".pdmodel", True)]
    ],
    "onnxruntime": _routes(open_onnxruntime, "paddle2onnx", ".onnx"),
    "openvino": _routes(open_openvino, "paddle2onnx", ".onnx", ".pdmodel"),
    "pyir": [Route(open_pyir, ".json")],
    "pyir-avx2": [Route(partial(open_pyir, target="avx2"), ".json")],
}
