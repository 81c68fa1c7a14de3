"""Runs IREE's compiler: kernels become machine code, and the host program bytecode."""

import re
from functools import cache

from iree.compiler import tools

from pyir.errors import CompileError
from pyir.runtime.processors import Processor

_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-opt-strip-assertions=false",
    "--iree-hal-link-executables=false",
    "--iree-llvmcpu-debug-symbols=false",
    "--iree-vm-bytecode-module-strip-source-map=true",
    "--iree-vm-emit-polyglot-zip=false",
    "--mlir-print-op-on-diagnostic=false",
)


def flags_for(processor: Processor) -> list[str]:
    return [
        *_FLAGS,
        f"--iree-llvmcpu-target-triple={processor.architecture}-unknown-unknown-eabi-elf",
        f"--iree-llvmcpu-target-cpu={processor.llvm_cpu}",
    ]


@cache
def device_target(processor: Processor) -> str:
    """The attribute by which IREE describes the processor, in full."""
    module = _run(b"module {}", processor, "--compile-to=preprocessing").decode()
    return re.findall(r"#hal\.device\.target<.*> : !hal\.device", module)[0]


def run(bytecode: bytes, processor: Processor) -> bytes:
    """Compile a module in the HAL dialect."""
    return _run(bytecode, processor, "--compile-from=executable-configurations")


def _run(module: bytes, processor: Processor, phase: str) -> bytes:
    try:
        flags = [*flags_for(processor), phase, "--mlir-print-local-scope"]
        return tools.compile_str(module, input_type="none", extra_args=flags)
    except tools.CompilerToolError as error:
        lines = str(error).splitlines()
        reason = next((line for line in lines if "error:" in line), " ".join(lines[:6]))
        raise CompileError(f"IREE could not compile the program: {reason[:600]}") from error
