"""What a module takes and gives: its inputs, its outputs and its parameters."""

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, function, structure, types
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.runtime.signature import Signature, TensorSpec


def signature_of(module: ir.Module) -> Signature:
    body = function.body_of(module)
    return Signature(
        inputs=tuple(input_specs(module)),
        outputs=tuple(map(_spec, function.output_names(module), structure.yielded(body))),
        parameters=tuple(parameter_specs(module)),
    )


def input_specs(module: ir.Module) -> list[TensorSpec]:
    return list(map(_spec, function.input_names(module), function.body_of(module).arguments))


def parameter_specs(module: ir.Module) -> list[TensorSpec]:
    """The parameters that a module reads, sorted by name as they are in Paddle's files."""
    found: dict[str, TensorSpec] = {}
    for operation in structure.walk(function.body_of(module)):
        if operation.name == ParameterOp.op_name:
            spec = _spec(operation.opview.parameter_name, operation.result)
            if found.setdefault(spec.name, spec) != spec:
                raise IRError(f"the parameter {spec.name!r} is read with two types")
    return sorted(found.values(), key=lambda spec: spec.name.encode())


def _spec(name: str, value: ir.Value) -> TensorSpec:
    return TensorSpec(name, dtypes.from_mlir(value.type.element_type), types.dims_of(value.type))
