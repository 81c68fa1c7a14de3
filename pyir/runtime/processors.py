"""The kinds of processor for which code is generated, and which of them this machine can run."""

import platform
from dataclasses import dataclass

from numpy._core._multiarray_umath import __cpu_features__


@dataclass(frozen=True)
class Processor:
    """`features` are NumPy's names for what the code needs."""

    name: str
    architecture: str
    llvm_cpu: str
    vector_bytes: int
    vector_registers: int
    features: tuple[str, ...]

    @property
    def is_present(self) -> bool:
        machine = platform.machine().lower()
        architecture = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
        return architecture == self.architecture and all(map(__cpu_features__.get, self.features))


_AVX2 = ("AVX2", "FMA3", "F16C")
_AVX512 = (*_AVX2, "AVX512F", "AVX512CD", "AVX512BW", "AVX512DQ", "AVX512VL")

# Best first.
PROCESSORS = {
    processor.name: processor
    for processor in (
        Processor("avx512", "x86_64", "x86-64-v4", 64, 32, _AVX512),
        Processor("avx2", "x86_64", "x86-64-v3", 32, 16, _AVX2),
        Processor("neon", "aarch64", "generic", 16, 32, ()),
    )
}


def host_processor() -> Processor | None:
    return next((processor for processor in PROCESSORS.values() if processor.is_present), None)
