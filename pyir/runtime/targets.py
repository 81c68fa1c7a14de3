"""What code can be generated for, and which processors this machine can stand in for."""

import platform
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__


@dataclass(frozen=True)
class Target:
    """For a processor, `features` are NumPy's names for what the code needs."""

    name: str
    device: str
    architecture: str = ""
    llvm_cpu: str = ""
    vector_bytes: int = 0
    vector_registers: int = 0
    features: tuple[str, ...] = ()
    precision: str = "f32"  # Of the operands of f32 products.

    @property
    def is_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def is_present(self) -> bool:
        """Whether this machine's processor can run the code."""
        machine = platform.machine().lower()
        architecture = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
        fits = architecture == self.architecture and all(map(__cpu_features__.get, self.features))
        return fits and (self.precision == "f32" or _multiplies_bfloat16())


@cache
def _multiplies_bfloat16() -> bool:
    """NumPy does not know of this feature."""
    from iree import _runtime_libs

    report = subprocess.check_output(Path(_runtime_libs.__path__[0], "iree-cpuinfo"))
    return re.search(rb"avx512bf16 +1", report) is not None


_AVX2 = ("AVX2", "FMA3", "F16C")
_AVX512 = (*_AVX2, "AVX512F", "AVX512CD", "AVX512BW", "AVX512DQ", "AVX512VL")

# For each device, the best comes first. A newer NVIDIA GPU runs the PTX of an older one.
TARGETS = {
    target.name: target
    for target in (
        Target("avx512", "cpu", "x86_64", "x86-64-v4", 64, 32, _AVX512),
        Target("avx2", "cpu", "x86_64", "x86-64-v3", 32, 16, _AVX2),
        Target("neon", "cpu", "aarch64", "generic", 16, 32),
        Target("avx512-bf16", "cpu", "x86_64", "cooperlake", 64, 32, _AVX512, "bf16"),
        *(Target(f"sm_{capability}", "cuda") for capability in (86, 80, 75, 70, 60)),
        Target("spirv", "vulkan"),
    )
}
DEVICES = ("cpu", "cuda", "vulkan")
PROCESSORS = {name: x for name, x in TARGETS.items() if not x.is_gpu and x.precision == "f32"}


def host_processor() -> Target | None:
    return next((processor for processor in PROCESSORS.values() if processor.is_present), None)
