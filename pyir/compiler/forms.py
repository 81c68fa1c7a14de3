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
from pyir.lowering.backends import resident
from pyir.lowering.backends.hosted import link_library, lower_to_hal, standalone
from pyir.lowering.backends.hosted.device import public_function
from pyir.lowering.bufferize.dispatches import item_size
from pyir.lowering.core import elements, scalar
from pyir.lowering.weights import prepare
from pyir.lowering.weights.prepack import split_packers
from pyir.program import Program
from pyir.program.interface import signature_of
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
    written = prepare.written_parameters(module)
    _record(module, signature=signature_of(module).to_json(), written_parameters=written)


def record_element_types(module: ir.Module) -> None:
    """A GPU may lack some of them."""
    found = {value.type for value in structure.values(function.body_of(module))}
    names = {str(scalar.element_type(type)) for type in found if isinstance(type, ir.ShapedType)}
    _record(module, element_types=sorted(names))


def _parameter_types(module: ir.Module) -> dict[str, ir.Type]:
    specs = _recorded(module)["signature"].parameters
    return {spec.name: types.tensor_type(spec.dtype, spec.shape) for spec in specs}


def split_prepare(module: ir.Module) -> None:
    prepare.split_prepare(module, _parameter_types(module))


def split_prepacks(module: ir.Module) -> None:
    if resident.obstacle(module):
        return
    described = {
        name: (packer.function, [(item_size(type), type.rank) for type in packer.results])
        for name, packer in zip(_parameter_types(module), split_packers(module), strict=True)
        if packer
    }
    _record(module, packers=described)


def to_hal(module: ir.Module, options: Options, weights: Mapping[str, Array] | None) -> None:
    _record(module, messages=lower_to_hal(module, iree_compile.device_for(options.target)))
    if weights is not None:
        stored = list(map(elements.signless, _parameter_types(module).values()))
        arrays = list(map(np.asarray, weights.values()))
        _record(module, weight_offsets=standalone.add_main(module, stored, arrays))


def to_native(module: ir.Module, options: Options, weights: Mapping[str, Array] | None) -> None:
    """With `weights`, the module also has the hosted form, which IREE's own tools can run."""
    device = iree_compile.device_for(options.target)
    if resident.obstacle(module):
        to_hal(module, options, weights)
        return
    if weights is None:
        source = ir.Module.create()
        for operation in structure.operations(module.body):
            source.body.append(operation)
        link_library(module, device)
    else:
        source = Program(module).copy().module
        to_hal(module, options, weights)
    _record(module, resident=resident.lower_to_native(source, module, device, options.is_profiled))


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
