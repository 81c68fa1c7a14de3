"""From a program to compiled code. MLIR is imported only when the cache has no answer."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyir
from pyir import files
from pyir.compiler import cache
from pyir.compiler.options import Options, target_for
from pyir.errors import ArgumentError, CompileError
from pyir.formats import model_files
from pyir.formats.paddle import weights as weights_file
from pyir.runtime import container, devices
from pyir.runtime.executable import Executable

if TYPE_CHECKING:
    from pyir.program import Program

PathLike = str | os.PathLike[str]


def compile(
    program: "Program | PathLike",
    device: str = "cpu",
    *,
    weights: PathLike | None = None,
    threads: int | None = None,
    target: str | None = None,
    precision: str = "f32",
    seed: int | None = None,
    resident: bool = True,
    check_nan: bool = False,
    profile: bool = False,
) -> Executable:
    """Compile `program`, or take its code from the cache, and load its weights.

    A path, with `weights`, stands for what `pyir.load` makes of it, and starts sooner.
    `threads` defaults to the cores that the process may use, and `target` to the best that the
    device can run. With a `seed`, random ops give the same sequence in every run. On the CPU a
    program is one dispatch, unless `resident` is false. `check_nan` makes the first op that gives
    a NaN an error, and `profile` times each kernel for `Executable.profile`. With the `precision`
    "bf16", the operands of f32 products may be rounded to bfloat16.
    """
    devices.thread_count(threads)
    options = Options(target_for(device, target, precision), resident, check_nan, profile)
    if options.target.is_gpu:
        devices.gpu(device)
    elif not options.target.is_present:
        raise CompileError(f"this processor cannot run {options.target.name}; use compile_to_file")
    name = file = None
    if isinstance(program, str | os.PathLike):
        name = _file_key(file := model_files.locate(Path(program)), options)
        if name and (code := cache.read(name)) is not None:
            read = partial(weights_file.records, model_files.weights_for(file, weights))
            return Executable(code, read, threads, seed, device)
        program = pyir.load(file, weights)
    elif weights is not None:
        raise ArgumentError("weights= goes with a path; a Program has its parameters")

    from pyir.compiler.generation import code_for, is_extended

    arrays, code = program.weights(), code_for(program, options)
    if file and name and name == _file_key(file, options) and not is_extended(program):
        cache.write(name, code)
    return Executable(code, arrays, threads, seed, device)


def is_cached(
    path: Path, device: str, target: str | None, precision: str, resident: bool, check_nan: bool
) -> bool:
    """Whether `compile` would give the model at `path` at once."""
    options = Options(target_for(device, target, precision), resident, check_nan)
    name = _file_key(model_files.locate(path), options)
    return name is not None and cache.read(name) is not None


def _file_key(file: Path, options: Options) -> str | None:
    """Only Paddle's own format has one. The file's name is part of the code's messages."""
    if files.suffix_of(file) != ".json":
        return None
    return cache.key(model_files.content_of(file), os.fsencode(file.name), repr(options).encode())


def compile_to_file(
    program: "Program",
    path: PathLike,
    device: str = "cpu",
    *,
    target: str | None = None,
    precision: str = "f32",
    resident: bool = True,
    check_nan: bool = False,
) -> None:
    """Write one `.vmfb` file with the code, the weights and the signature, for `load_compiled`.

    With a `target`, the device need not be present.
    """
    from pyir.compiler.generation import generate

    options = Options(target_for(device, target, precision), resident, check_nan)
    files.save(Path(path), container.seal(generate(program, options, program.weights())))
