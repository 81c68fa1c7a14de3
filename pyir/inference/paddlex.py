"""pyir as an inference engine of PaddleX. Defining the class registers it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paddlex.inference.models.bindings import default_registry
from paddlex.inference.models.engines import RunnerEngine
from paddlex.inference.models.runners.inference_runner import InferenceRunner
from paddlex.inference.models.utils.model_paths import get_model_paths

from pyir.errors import ArgumentError, LoadError
from pyir.inference.config import Config
from pyir.runtime.signature import Array

_NAME = "pyir"
_COMPILED = "inference.vmfb"
_OPTIONS = ("cpu_threads", "device_id", "device_type")


class Runner(InferenceRunner):
    def __init__(self, config: Config) -> None:
        self.executable = config.executable()

    def __call__(self, x: Sequence[Array]) -> list[Array]:
        """PaddleX lists the inputs in order of name."""
        names = sorted(spec.name for spec in self.executable.inputs)
        if len(x) != len(names):
            raise ArgumentError(f"the model takes {len(names)} inputs, not {len(x)}")
        return list(self.executable(**dict(zip(names, x, strict=True))))

    def close(self) -> None:
        """The executable frees its memory when the runner goes."""


class Engine(RunnerEngine):
    entities = name = _NAME

    def get_supported_model_formats(self) -> tuple[str]:
        return ("paddle",)

    def prepare_config_dict(
        self, raw: dict[str, Any], *, model_name: str | None = None, device: str | None = None
    ) -> dict[str, Any]:
        self._apply_device(raw, device)
        if unknown := raw.keys() - _OPTIONS:
            raise ArgumentError(f"the engine takes {', '.join(_OPTIONS)}, not {min(unknown)}")
        if raw.get("device_type", "cpu") not in ("cpu", "gpu"):
            raise ArgumentError(f"the engine runs on cpu or gpu, not on {raw['device_type']}")
        return raw

    def ensure_model_files(self, model_dir: Path) -> None:
        _model_file(model_dir)

    def get_default_runner_builder(self) -> Any:
        return _build_runner

    def validate_runner(self, runner: InferenceRunner) -> None:
        if not isinstance(runner, Runner):
            raise ArgumentError(f"the engine cannot use a {type(runner).__name__}")


def _model_file(folder: Path) -> Path:
    """Paddle's files come first, since a compiled one beside them may be stale."""
    if paths := get_model_paths(folder).get("paddle"):
        return paths[0]
    if not (folder / _COMPILED).is_file():
        raise LoadError(f"{folder}: needs inference.json and inference.pdiparams, or {_COMPILED}")
    return folder / _COMPILED


def _build_runner(*, model_dir: Path, engine_config: dict[str, Any], **_: Any) -> Runner:
    config = Config(_model_file(model_dir))
    if engine_config.get("device_type") == "gpu":
        config.enable_use_gpu(device_id=engine_config.get("device_id") or 0)
    if threads := engine_config.get("cpu_threads"):
        config.set_cpu_math_library_num_threads(threads)
    return Runner(config)


def bind_models() -> None:
    """Offer the engine for every model that PaddleX runs as a saved program."""
    for model, bindings in default_registry._registry.items():  # No public call lists them.
        if (static := bindings.get("paddle_static")) and static.runner_binding is None:
            default_registry.register(static.predictor, {_NAME: [model]})
