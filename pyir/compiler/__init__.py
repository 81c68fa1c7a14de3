"""From a program to compiled code."""

import os
from pathlib import Path

from pyir import files, pipeline
from pyir.boundary import in_mlir
from pyir.compiler import cache
from pyir.compiler.generation import Options, generate
from pyir.errors import ArgumentError, CompileError
from pyir.program import Program
from pyir.runtime import container, devices
from pyir.runtime.executable import Executable
from pyir.runtime.signature import Array
from pyir.runtime.targets import TARGETS, Target, host_processor


def compile(
    program: Program,
    device: str = "cpu",
    *,
    threads: int | None = None,
    target: str | None = None,
    seed: int | None = None,
    resident: bool = True,
    check_nan: bool = False,
    profile: bool = False,
) -> Executable:
    """Compile `program`, or take its code from the cache, and load its weights.

    `threads` defaults to the cores that the process may use, and `target` to the best that the
    device can run. With a `seed`, random ops give the same sequence in every run. On the CPU a
    program is one dispatch, unless `resident` is false. `check_nan` makes the first op that gives
    a NaN an error, and `profile` times each kernel for `Executable.profile`.
    """
    devices.thread_count(threads)
    options = Options(_target(device, target), resident, check_nan, profile)
    if options.target.is_gpu:
        devices.gpu(device)
    elif not options.target.is_present:
        raise CompileError(f"this processor cannot run {target}; use compile_to_file")
    weights = _weights(program)
    with in_mlir():
        name = cache.key(pipeline.fingerprint(program), repr(options).encode())
    if (code := cache.read(name)) is None:
        code = generate(program, options)
        cache.write(name, code)
    return Executable(code, weights, threads, seed, device)


def compile_to_file(
    program: Program,
    path: str | os.PathLike[str],
    device: str = "cpu",
    *,
    target: str | None = None,
    resident: bool = True,
    check_nan: bool = False,
) -> None:
    """Write one `.vmfb` file with the code, the weights and the signature, for `load_compiled`.

    With a `target`, the device need not be present.
    """
    options = Options(_target(device, target), resident, check_nan)
    files.save(Path(path), container.seal(generate(program, options, _weights(program))))


def _target(device: str, name: str | None) -> Target:
    kind, _ = devices.parse(device)
    known = {target.name: target for target in TARGETS.values() if target.device == kind}
    if name is not None:
        found = known.get(name)
    elif kind == "cpu":
        found = host_processor()
    else:
        found = next(
            iter(devices.gpu(device).targets() if kind == "cuda" else known.values()), None
        )
    if found is None:
        asked = f"this {kind} device" if name is None else f"the target {name!r}"
        raise CompileError(
            f"{asked} is not supported; the targets for {kind} are {', '.join(known)}"
        )
    return found


def _weights(program: Program) -> dict[str, Array]:
    specs = program.signature.parameters
    if missing := [spec.name for spec in specs if spec.name not in program.parameters]:
        raise ArgumentError(f"{len(missing)} parameters have no weights, such as {missing[0]!r}")
    return {spec.name: spec.accept(program.parameters[spec.name], "parameter") for spec in specs}
