"""Runs IREE's compiler on a lowered module."""

from iree.compiler import tools

from pyir.errors import CompileError
from pyir.runtime.processors import Processor

_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-input-demote-f64-to-f32=false",
    "--iree-opt-strip-assertions=false",
    # Work on weights is in `@prepare` already, and evaluating constants costs a second compile.
    "--iree-opt-const-eval=false",
    "--iree-opt-const-expr-hoisting=false",
    # Shapes and trip counts change from call to call, so recorded commands cannot be reused.
    "--iree-hal-indirect-command-buffers=false",
    "--iree-hal-memoization=false",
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


def run(bytecode: bytes, processor: Processor) -> bytes:
    try:
        return tools.compile_str(bytecode, input_type="none", extra_args=flags_for(processor))
    except tools.CompilerToolError as error:
        lines = str(error).splitlines()
        reason = next((line for line in lines if "error:" in line), " ".join(lines[:6]))
        raise CompileError(f"IREE could not compile the program: {reason[:600]}") from error
