"""Runs IREE's compiler: kernels become machine code, and the host program bytecode."""

import re
import subprocess
from functools import cache

from iree.compiler.tools import binaries

from pyir.errors import CompileError
from pyir.lowering.backends.hosted.device import Device
from pyir.runtime.targets import Target

_FLAGS = (
    "--iree-input-type=none",
    "--iree-opt-strip-assertions=false",
    "--iree-hal-link-executables=false",
    "--iree-vm-bytecode-module-strip-source-map=true",
    "--iree-vm-emit-polyglot-zip=false",
    "--mlir-print-local-scope",
)
# What vector code needs of IREE's pipeline for the CPU. The whole pipeline takes several times as
# long, and takes a function that two others call for a recursive one.
_TO_LLVM = """builtin.module(hal.executable(hal.executable.variant(builtin.module(
    func.func(
        iree-convert-bf16-arith-to-f32,
        iree-codegen-convert-unsupported-float-to-int-buffers,
        iree-codegen-math-transform,
        convert-scf-to-cf,
        cse),
    iree-convert-to-llvm,
    reconcile-unrealized-casts,
    iree-llvmcpu-synchronize-symbol-visibility,
    llvm.func(iree-codegen-add-fast-math-flags)))))"""


def _flags_for(target: Target) -> list[str]:
    if target.device == "cuda":
        return ["--iree-hal-target-device=cuda", f"--iree-cuda-target={target.name}"]
    if target.device == "vulkan":
        # This target allows every width. A module declares only the capabilities that it uses.
        every_width = ["--iree-vulkan-target=llvmpipe", "--iree-spirv-index-bits=64"]
        return ["--iree-hal-target-device=vulkan", *every_width]
    return [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-debug-symbols=false",
        f"--iree-llvmcpu-target-triple={target.architecture}-unknown-unknown-eabi-elf",
        f"--iree-llvmcpu-target-cpu={target.llvm_cpu}",
    ]


@cache
def device_for(target: Target) -> Device:
    """IREE's own description of the target, in full."""
    module = _compile(b"module {}", target, "--compile-to=preprocessing").decode()
    return Device(re.findall(r"#hal\.device\.target<.*> : !hal\.device", module)[0], target.is_gpu)


def run(bytecode: bytes, target: Target) -> bytes:
    """Compile a module in the HAL dialect."""
    if target.is_gpu:
        return _compile(bytecode, target, "--compile-from=stream")
    lowered = _tool("iree-opt", bytecode, "--emit-bytecode", f"--pass-pipeline={_TO_LLVM}")
    return _compile(lowered, target, "--compile-from=executable-targets")


def _compile(module: bytes, target: Target, phase: str) -> bytes:
    return _tool("iree-compile", module, *_FLAGS, *_flags_for(target), phase)


def _tool(name: str, module: bytes, *flags: str) -> bytes:
    """IREE's own wrapper logs each command through the root logger, which Paddle turns on."""
    command = [binaries.find_tool(name), "-", "--mlir-print-op-on-diagnostic=false", *flags]
    done = subprocess.run(command, input=module, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        summary = " ".join([f"{name} ended with the status {done.returncode}.", *lines[:6]])
        reason = next((line for line in lines if "error:" in line), summary)
        raise CompileError(f"IREE could not compile the program: {reason[:600]}")
    return done.stdout
