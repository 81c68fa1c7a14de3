"""The steps of one compile."""

from collections.abc import Mapping, Sequence

import numpy as np
from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.boundary import in_mlir
from pyir.compiler import cache, iree_compile, pipeline
from pyir.compiler.options import Options
from pyir.compiler.progress import progress
from pyir.dialects_td.core import function, structure, types, verifier
from pyir.lowering.backends import resident
from pyir.lowering.backends.hosted import link_library, lower_to_hal, standalone
from pyir.lowering.backends.hosted.device import public_function
from pyir.lowering.bufferize.dispatches import item_size
from pyir.lowering.core import elements, scalar
from pyir.lowering.math.elementary import expand_math
from pyir.lowering.weights import prepare
from pyir.lowering.weights.prepack import Packer, split_packers
from pyir.program import Program
from pyir.runtime.manifest import MANIFEST_KEY, Manifest
from pyir.runtime.signature import Array, TensorSpec
from pyir.transforms.nan_checks import insert_nan_checks
from pyir.transforms.places import require_place


def code_for(program: Program, options: Options) -> bytes:
    with in_mlir():
        name = cache.key(pipeline.fingerprint(program), repr(options).encode())
    if (code := cache.read(name)) is None:
        cache.write(name, code := generate(program, options))
    return code


def generate(
    program: Program, options: Options, weights: Mapping[str, Array] | None = None
) -> bytes:
    """With `weights`, the module also has the hosted form, which IREE's own tools can run."""
    target = options.target
    with progress() as report:
        with in_mlir():
            report("lowering")
            program = program.copy()
            module = program.module
            verifier.verify_structure(module)
            require_place(module, target.device)
            pipeline.infer_shapes(module)
            signature, written = program.signature, prepare.written_parameters(module)
            if options.checks_nan:
                insert_nan_checks(module)
            pipeline.to_linalg(module, target)
            expand_math(module)
            element_types = _element_types(module) if target.is_gpu else []

            report("generating kernels")
            pipeline.schedule_kernels(module, target)
            specs = {x.name: types.tensor_type(x.dtype, x.shape) for x in signature.parameters}
            prepare.split_prepare(module, specs)
            device, layout, offsets = iree_compile.device_for(target), None, None
            is_resident = (
                options.is_resident and not target.is_gpu and not resident.obstacle(module)
            )
            packers, messages = {}, []
            if weights is None and is_resident:
                packers = _described(split_packers(module), signature.parameters)
                link_library((output := Program(ir.Module.create())).module, device)
            else:
                messages = lower_to_hal((output := program.copy()).module, device)
            if weights is not None:
                stored = list(map(elements.signless, specs.values()))
                offsets = standalone.add_main(
                    output.module, stored, list(map(np.asarray, weights.values()))
                )
            if is_resident:
                layout = resident.lower_to_native(
                    module, output.module, device, options.is_profiled
                )
            described = signature, target.name, written, element_types, offsets, layout
            _describe(output.module, Manifest(*described, packers, messages))
            bytecode = output.bytecode()
        report("generating machine code")
        return iree_compile.run(bytecode, target)


def _described(
    packers: Sequence[Packer | None], specs: Sequence[TensorSpec]
) -> dict[str, tuple[str, list[tuple[int, int]]]]:
    return {
        spec.name: (packer.function, [(item_size(type), type.rank) for type in packer.results])
        for spec, packer in zip(specs, packers, strict=True)
        if packer
    }


def _element_types(module: ir.Module) -> list[str]:
    found = {value.type for value in structure.values(function.body_of(module))}
    return sorted(
        {str(scalar.element_type(type)) for type in found if isinstance(type, ir.ShapedType)}
    )


def _describe(module: ir.Module, manifest: Manifest) -> None:
    with ir.InsertionPoint(module.body):
        body = public_function("manifest", [], [])
    with ir.InsertionPoint(body):
        func.return_([])
    reflection = {MANIFEST_KEY: ir.StringAttr.get(manifest.to_json())}
    body.owner.attributes["iree.reflection"] = ir.DictAttr.get(reflection)
