"""Runs IREE's compiler: kernels become machine code, and the host program bytecode."""

import os
import re
from functools import cache

from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.compiler import units
from pyir.compiler.tools import Tools
from pyir.lowering.backends.hosted.device import Device
from pyir.lowering.backends.resident.kernels import convert_kernel
from pyir.program import Program
from pyir.runtime.targets import Target

_FLAGS = (
    "--iree-input-type=none",
    "--iree-opt-strip-assertions=false",
    "--iree-hal-link-executables=false",
    "--iree-vm-bytecode-module-strip-source-map=true",
    "--iree-vm-emit-polyglot-zip=false",
    "--mlir-print-local-scope",
    "--verify=false",  # After each pass. The input is verified all the same.
)
# What vector code needs of IREE's pipeline for the CPU. The whole pipeline takes several times as
# long, and takes a function that two others call for a recursive one.
_TO_LLVM = """hal.executable(hal.executable.variant(builtin.module(
    func.func(
        cse,
        iree-convert-bf16-arith-to-f32,
        iree-codegen-convert-unsupported-float-to-int-buffers,
        iree-codegen-math-transform),
    iree-convert-to-llvm,
    iree-llvmcpu-synchronize-symbol-visibility,
    llvm.func(iree-codegen-add-fast-math-flags))))"""
_TO_OBJECT = "hal.executable(iree-hal-serialize-all-executables)"
# What the rest of the pipeline would have done to a kernel that was taken early.
_SIMPLIFY = "hal.executable(hal.executable.variant(builtin.module(func.func(canonicalize))))"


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
        "--iree-llvmcpu-link-ukernel-bitcode=false",
        f"--iree-llvmcpu-target-triple={target.architecture}-unknown-unknown-eabi-elf",
        f"--iree-llvmcpu-target-cpu={target.llvm_cpu}",
    ]


@cache
def device_for(target: Target) -> Device:
    """IREE's own description of the target, in full."""
    with Tools() as tools:
        tools.write("empty.mlir", b"module {}")
        module = _compile(tools, "empty.mlir", target, "--compile-to=preprocessing").decode()
    return Device(re.findall(r"#hal\.device\.target<.*> : !hal\.device", module)[0], target.is_gpu)


class Compilation:
    """The way of one program to machine code, which may begin before the program is whole."""

    def __init__(self, target: Target, tools: Tools) -> None:
        self._target, self._tools = target, tools
        self._objects: list[str] = []
        self._kernels: units.Unit | None = None  # The unit that is being filled.

    def take_kernel(self, kernel: ir.Operation) -> None:
        """Start on a new kernel of a resident program, unless its callers may want to inline it.

        Its declaration stays behind.
        """
        if (size := units.size_of(kernel)) > units.LARGEST_INLINED:
            if self._kernels is None:
                target = device_for(self._target).executable_target
                self._kernels = units.Unit(len(self._objects), target)
            with ir.InsertionPoint(self._kernels.body):
                self._kernels.define(convert_kernel(kernel), size)
            units.drop_body(kernel)
            if self._kernels.size >= units.UNIT_SIZE:
                self.flush()
        self._tools.poll()

    def flush(self) -> None:
        """Start on the kernels taken so far, and keep the other cores at work."""
        if self._kernels is not None:
            self._submit(self._kernels, _SIMPLIFY)
            self._kernels = None
        self._tools.poll()

    def finish(self, program: Program) -> bytes:
        """Compile a program in the HAL dialect, and use it up."""
        tools, target = self._tools, self._target
        if target.is_gpu:
            tools.write("program.mlirbc", program.bytecode())
            return _compile(tools, "program.mlirbc", target, "--compile-from=stream")
        with in_mlir():
            self.flush()
            for variant in filter(units.has_calls, units.variants_of(program.module)):
                for unit in units.split(variant, self._objects):
                    self._submit(unit)
                    tools.poll()
        tools.write("program.mlirbc", program.bytecode())
        _optimise(tools, "program.mlirbc", "lowered.mlirbc", ["symbol-dce", _TO_LLVM])
        tools.wait()
        return _compile(tools, "lowered.mlirbc", target, "--compile-from=executable-targets")

    def _submit(self, unit: units.Unit, *first: str) -> None:
        self._tools.write(source := f"{unit.name}.mlirbc", unit.bytecode())
        passes = [*first, _TO_LLVM, _TO_OBJECT]
        flags = ["--mlir-disable-threading", *([] if unit.is_optimised else ["--regalloc=fast"])]
        _optimise(self._tools, source, os.devnull, passes, *flags)
        self._objects.append(unit.file)


def _optimise(tools: Tools, source: str, result: str, passes: list[str], *flags: str) -> None:
    pipeline = f"--pass-pipeline=builtin.module({', '.join(passes)})"
    options = pipeline, "--verify-each=false", "--emit-bytecode", *flags
    tools.submit("iree-opt", source, result, *options)


def _compile(tools: Tools, source: str, target: Target, phase: str) -> bytes:
    tools.submit("iree-compile", source, "result", *_FLAGS, *_flags_for(target), phase)
    tools.wait()
    return tools.read("result")
