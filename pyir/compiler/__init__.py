"""From a program to compiled code."""

import io
import os
from pathlib import Path

from iree.compiler import ir

from dialects_td import function, types, verifier
from lowering import parameters
from pyir import files, iree_compile, pipeline
from pyir.boundary import in_mlir
from pyir.compiler import cache
from pyir.compiler.progress import progress
from pyir.errors import ArgumentError, CompileError
from pyir.passes.places import require_place
from pyir.program import Program
from pyir.runtime import container, devices
from pyir.runtime.executable import MANIFEST_KEY, Executable, Manifest
from pyir.runtime.processors import PROCESSORS, Processor, host_processor
from pyir.runtime.signature import Array


def compile(
    program: Program,
    device: str = "cpu",
    *,
    threads: int | None = None,
    target: str | None = None,
    seed: int | None = None,
) -> Executable:
    """Compile `program`, or take its code from the cache, and load its weights.

    `threads` defaults to the cores that the process may use, and `target` to the best instruction
    set of this machine. With a `seed`, random ops give the same sequence in every run.
    """
    threads, processor = devices.thread_count(threads), _processor(device, target)
    weights = _weights(program)
    if not processor.is_present:
        raise CompileError(f"this processor cannot run {processor.name}; use compile_to_file")
    with in_mlir():
        name = cache.key(pipeline.fingerprint(program), f"{device} {processor}".encode())
    if (code := cache.read(name)) is None:
        code = _generate(program, processor)
        cache.write(name, code)
    return Executable(code, weights, threads, seed)


def compile_to_file(
    program: Program,
    path: str | os.PathLike[str],
    device: str = "cpu",
    *,
    target: str | None = None,
) -> None:
    """Write one `.vmfb` file with the code, the weights and the signature, for `load_compiled`."""
    code = _generate(program, _processor(device, target), _weights(program))
    files.save(Path(path), container.seal(code))


def _processor(device: str, target: str | None) -> Processor:
    if device != "cpu":
        raise CompileError(f"the device {device!r} is not supported; the only one is 'cpu'")
    processor = host_processor() if target is None else PROCESSORS.get(target)
    if processor is None:
        found = "this processor" if target is None else f"the target {target!r}"
        raise CompileError(f"{found} is not supported; the targets are {', '.join(PROCESSORS)}")
    return processor


def _weights(program: Program) -> dict[str, Array]:
    specs = program.signature.parameters
    if missing := [spec.name for spec in specs if spec.name not in program.parameters]:
        raise ArgumentError(f"{len(missing)} parameters have no weights, such as {missing[0]!r}")
    return {spec.name: spec.accept(program.parameters[spec.name], "parameter") for spec in specs}


def _bytecode(module: ir.Module) -> bytes:
    stream = io.BytesIO()
    module.operation.write_bytecode(stream)
    return stream.getvalue()


def _generate(
    program: Program, processor: Processor, weights: dict[str, Array] | None = None
) -> bytes:
    with progress() as report:
        with in_mlir():
            program = program.copy()
            report("lowering")
            manifest = _lower(program, processor, has_weights=weights is not None)
            report("generating kernels")
            pipeline.schedule_cpu(program.module, processor)
            _add_interface(program.module, manifest, weights)
            pipeline.to_hal(program.module, processor)
            bytecode = _bytecode(program.module)
        report("generating machine code")
        return iree_compile.run(bytecode, processor)


def _lower(program: Program, processor: Processor, has_weights: bool) -> Manifest:
    module = program.module
    verifier.verify_structure(module)
    require_place(module, "cpu")
    pipeline.infer_shapes(module)
    written = tuple(parameters.written_parameters(module))
    manifest = Manifest(program.signature, processor.name, written, has_weights)
    for stage in ("lower", "expand-math", "store-containers"):
        pipeline.STAGES[stage](module)
    return manifest


def _add_interface(module: ir.Module, manifest: Manifest, weights: dict[str, Array] | None) -> None:
    """Add the functions and the description that the runtime looks for."""
    specs = manifest.signature.parameters
    parameters.split_prepare(module, {x.name: types.tensor_type(x.dtype, x.shape) for x in specs})
    if weights is not None:
        parameters.embed_weights(module, list(weights.values()))
    reflection = {MANIFEST_KEY: ir.StringAttr.get(manifest.to_json())}
    function.main_of(module).attributes["iree.reflection"] = ir.DictAttr.get(reflection)
