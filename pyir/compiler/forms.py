"""The passes that give a module its final form, and the manifest that describes it to the runtime.

A pass records a field of the manifest as an attribute of the module, and the last one gathers them.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.compiler import iree_compile
from pyir.compiler.options import Options
from pyir.dialects_td.core import function, structure, types
from pyir.lowering.backends import hosted, resident
from pyir.lowering.backends.hosted import standalone
from pyir.lowering.backends.hosted.device import public_function
from pyir.lowering.bufferize.conversion import bufferize
from pyir.lowering.core import elements, scalar, structured
from pyir.lowering.core.structured import item_size
from pyir.lowering.weights import prepack, prepare
from pyir.lowering.weights.analysis import written_parameters
from pyir.program import Program
from pyir.program.interface import signature_of
from pyir.runtime.complex_arrays import pairs_spec
from pyir.runtime.manifest import MANIFEST_KEY, Manifest
from pyir.runtime.signature import Array, Signature
from pyir.runtime.targets import Target

_PREFIX = f"{MANIFEST_KEY}."


def _record(module: ir.Module, **fields: Any) -> None:
    for name, value in fields.items():
        module.operation.attributes[_PREFIX + name] = ir.StringAttr.get(json.dumps(value))


def _recorded(module: ir.Module) -> dict[str, Any]:
    found = module.operation.attributes.items()
    fields = {k.removeprefix(_PREFIX): json.loads(x.value) for k, x in found if _PREFIX in k}
    return fields | {"signature": Signature.from_json(fields["signature"])}


def record_signature(module: ir.Module) -> None:
    """Later passes change the types, and drop the parameters that nothing needs."""
    written = written_parameters(module)
    _record(module, signature=signature_of(module).to_json(), written_parameters=written)


def record_element_types(module: ir.Module) -> None:
    """A GPU may lack some of them."""
    found = {value.type for value in structure.values(function.body_of(module))}
    names = {str(scalar.element_type(type)) for type in found if isinstance(type, ir.ShapedType)}
    _record(module, element_types=sorted(names))


def _parameter_types(module: ir.Module) -> dict[str, ir.Type]:
    specs = map(pairs_spec, _recorded(module)["signature"].parameters)
    return {spec.name: types.tensor_type(spec.dtype, spec.shape) for spec in specs}


def split_prepare(module: ir.Module) -> None:
    prepare.split_prepare(module, _parameter_types(module))


def split_prepacks(module: ir.Module) -> None:
    found = zip(_parameter_types(module), prepack.split_prepacks(module), strict=True)
    described = {
        name: (x.function, [(item_size(type), type.rank) for type in x.results])
        for name, x in found
        if x
    }
    _record(module, prepacks=described)


def _lower_to_hosted(
    code: ir.Module, module: ir.Module, options: Options, weights: Mapping[str, Array] | None
) -> None:
    """Convert `code`, and record its part of the manifest in `module`."""
    _record(module, **hosted.lower_to_hosted(code, iree_compile.device_for(options.target)))
    if weights is not None:
        stored = list(map(elements.signless, _parameter_types(module).values()))
        arrays = list(map(np.asarray, weights.values()))
        _record(module, weight_offsets=standalone.add_main(code, stored, arrays))


def to_hal(module: ir.Module, options: Options, weights: Mapping[str, Array] | None) -> None:
    _lower_to_hosted(module, module, options, weights)


def nest_hosted_form(module: ir.Module, options: Options, weights: Mapping[str, Array]) -> None:
    """Add the form that IREE's own tools can run. It waits in an inner module for `to_native`."""
    copy = Program(module).copy().module
    bufferize(copy, hosted.MEMORY)
    _lower_to_hosted(copy, module, options, weights)
    with ir.InsertionPoint(module.body):
        inner = structured.create("builtin.module", [], regions=1).regions[0].blocks.append()
    for operation in structure.operations(copy.body):
        inner.append(operation)


def to_native(module: ir.Module, options: Options) -> None:
    device = iree_compile.device_for(options.target)
    _record(module, resident=resident.lower_to_resident(module, device, options.is_profiled))
    for inner in (op for op in structure.operations(module.body) if op.name == "builtin.module"):
        standalone.unnest(inner, module)


def add_manifest(module: ir.Module, target: Target) -> None:
    absent: dict[str, Any] = {"element_types": [], "weight_offsets": None, "resident": None}
    manifest = Manifest(target=target.name, **absent | _recorded(module))
    for key in [key for key, _ in module.operation.attributes.items() if _PREFIX in key]:
        del module.operation.attributes[key]
    with ir.InsertionPoint(module.body):
        body = public_function("manifest", [], [])
    with ir.InsertionPoint(body):
        func.return_([])
    reflection = {MANIFEST_KEY: ir.StringAttr.get(manifest.to_json())}
    body.owner.attributes["iree.reflection"] = ir.DictAttr.get(reflection)
