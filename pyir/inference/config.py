"""Which model a predictor runs, and where."""

import enum
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyir
from pyir.errors import ArgumentError, UnsupportedError
from pyir.runtime.devices import MOST_THREADS, thread_count

PathLike = str | os.PathLike[str]

# These tune how Paddle's own engine works, and never change a result.
_TUNING = frozenset(
    {
        "delete_pass",
        "disable_glog_info",
        "disable_mkldnn",
        "disable_mkldnn_fc_passes",
        "disable_onednn",
        "disable_onednn_fc_passes",
        "disable_onnxruntime",
        "enable_cinn",
        "enable_memory_optim",
        "enable_mkldnn",
        "enable_new_executor",
        "enable_new_ir",
        "enable_onednn",
        "set_mkldnn_cache_capacity",
        "set_mkldnn_op",
        "set_onednn_cache_capacity",
        "set_onednn_op",
        "set_optim_cache_dir",
        "set_optimization_level",
        "switch_ir_debug",
        "switch_ir_optim",
        "switch_specify_input_names",
        "switch_use_feed_fetch_ops",
    }
)


class PrecisionType(enum.Enum):
    Float32, Int8, Half, Bfloat16 = range(4)


class Config:
    """`Config(program_file, weights_file)`, `Config(folder, prefix)`, or `Config(path)`.

    The path is one that `pyir.load` takes, or a `.vmfb` file.
    """

    Precision = PrecisionType

    def __init__(self, model: "PathLike | Config" = "", params: PathLike = "") -> None:
        self._folder = self._program = self._weights = ""
        self._threads: int | None = None
        self._gpu: int | None = None
        if isinstance(model, Config):
            vars(self).update(vars(model))
        else:
            self.set_model(model, params)

    def set_model(self, model: PathLike, params: PathLike = "") -> None:
        model, params = os.fspath(model), os.fspath(params)
        is_folder = bool(model) and Path(model).is_dir()
        self._folder = model if is_folder and not params else ""
        self._program = str(Path(model, params)) if is_folder else model
        self._weights = "" if is_folder else params

    def set_prog_file(self, path: PathLike) -> None:
        self._program = os.fspath(path)

    def set_params_file(self, path: PathLike) -> None:
        self._weights = os.fspath(path)

    def model_dir(self) -> str:
        return self._folder

    def prog_file(self) -> str:
        return self._program

    def params_file(self) -> str:
        return self._weights

    def set_cpu_math_library_num_threads(self, count: int) -> None:
        self._threads = min(count, MOST_THREADS)

    def cpu_math_library_num_threads(self) -> int:
        return thread_count(self._threads)

    def enable_use_gpu(
        self,
        memory_pool_init_size_mb: int = 0,
        device_id: int = 0,
        precision_mode: PrecisionType = PrecisionType.Float32,
    ) -> None:
        if precision_mode != PrecisionType.Float32:
            raise UnsupportedError(f"{precision_mode}: a model runs in the dtypes that it has")
        self._gpu = device_id

    def disable_gpu(self) -> None:
        self._gpu = None

    def use_gpu(self) -> bool:
        return self._gpu is not None

    def gpu_device_id(self) -> int:
        return self._gpu or 0

    def summary(self) -> str:
        return f"pyir: {self._program} on {self._device}"

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name in _TUNING:
            return _ignore
        raise _NoSuchOption(f"pyir.inference.Config does not support {name}")

    @property
    def _device(self) -> str:
        return "cpu" if self._gpu is None else f"cuda:{self._gpu}".removesuffix(":0")

    def executable(self) -> "pyir.Executable":
        """Load the model, and compile it unless it is compiled."""
        if not self._program:
            raise ArgumentError("the Config names no model; call set_model")
        if not self._program.lower().endswith(".vmfb"):
            weights = self._weights or None
            return pyir.compile(self._program, self._device, weights=weights, threads=self._threads)
        if self.use_gpu() or self._weights:
            raise ArgumentError(f"{self._program}: a compiled file has its own device and weights")
        return pyir.load_compiled(self._program, threads=self._threads)


class _NoSuchOption(UnsupportedError, AttributeError):
    """Scripts ask `hasattr(config, ...)` to tell Paddle's versions apart."""


def _ignore(*_: Any, **__: Any) -> None:
    pass
