"""A program: an MLIR module, and the weights that it names."""

import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from pyir.boundary import in_mlir
from pyir.dialects_td.core import dtypes, function, structure, types
from pyir.dialects_td.core.declaration import ALIAS
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.dialects_td.primitives.stacks import StackCreateOp
from pyir.errors import ArgumentError
from pyir.runtime.signature import Signature, TensorSpec

_NAMES = (ALIAS, "parameter_name")


class Program:
    """`module` holds the IR, and `parameters` the weights by name. Transforms give new programs."""

    def __init__(
        self, module: ir.Module, parameters: Mapping[str, NDArray[Any]] | None = None
    ) -> None:
        self.module = module
        self.parameters = dict(parameters or {})

    @property
    def inputs(self) -> tuple[str, ...]:
        with in_mlir():
            return tuple(function.input_names(self.module))

    @property
    def outputs(self) -> tuple[str, ...]:
        with in_mlir():
            return tuple(function.output_names(self.module))

    @property
    def signature(self) -> Signature:
        """The names, dtypes and shapes of the inputs, the outputs and the parameters."""
        with in_mlir():
            body = function.body_of(self.module)
            return Signature(
                inputs=tuple(map(_spec, self.inputs, body.arguments)),
                outputs=tuple(map(_spec, self.outputs, structure.yielded(body))),
                parameters=tuple(parameter_specs(self.module)),
            )

    def __call__(self, *arguments: Any) -> list[Any]:
        """Inside a traced function, build this program's ops there. To run it, compile it."""
        from pyir.tracing.inlining import inline

        return inline(self, arguments)

    def op_counts(self) -> Counter[str]:
        with in_mlir():
            names = (op.name for op in structure.walk(function.body_of(self.module)))
            return Counter(name for name in names if name != "func.return")

    def copy(self) -> "Program":
        """A program with its own module. The arrays of the weights are shared."""
        with in_mlir():
            module = ir.Module.create()
            for operation in structure.operations(self.module.body):
                operation.clone(ir.InsertionPoint(module.body))
            return Program(module, self.parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        """Bytecode keeps the locations, and so a copy finds the same entry in the cache."""
        return _restore, (self.bytecode(), self.parameters)

    def weights(self) -> dict[str, NDArray[Any]]:
        """The checked weights of the parameters that the program reads, in order of name."""
        with in_mlir():
            specs = parameter_specs(self.module)
        if missing := [spec.name for spec in specs if spec.name not in self.parameters]:
            raise ArgumentError(
                f"{len(missing)} parameters have no weights, such as {missing[0]!r}"
            )
        return {spec.name: spec.accept(self.parameters[spec.name], "parameter") for spec in specs}

    def with_shapes(self, shapes: Mapping[str, Sequence[int | None]]) -> "Program":
        """The program with the named inputs pinned to these shapes, and the arithmetic folded."""
        from pyir.transforms.specialising import pin_shapes

        return pin_shapes(self, shapes)

    def with_outputs(self, *names: str) -> "Program":
        """The program that gives these values. They are named as `str(program)` prints them."""
        from pyir.transforms.specialising import select_outputs

        return select_outputs(self, names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Paddle's `.json`, MLIR's `.mlir` or its bytecode `.mlirbc`, by the suffix.

        The weights go into the `.pdiparams` file of the same name.
        """
        from pyir.formats.saving import save

        save(self, path)

    def text(self, locations: bool = False) -> str:
        """The IR. With `locations`, each op says where it came from, and values have no names."""
        with in_mlir():
            if locations:
                return self.module.operation.get_asm(enable_debug_info=True)
            module = self.copy().module
            with suppress(IRError):  # The last stages of lowering leave no `@main`.
                _name_values(module)
            return module.operation.get_asm(use_name_loc_as_prefix=True)

    def bytecode(self) -> bytes:
        with in_mlir():
            self.module.operation.write_bytecode(stream := io.BytesIO())
            return stream.getvalue()

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<pyir.Program {self.signature}>"


def _restore(bytecode: bytes, parameters: Mapping[str, NDArray[Any]]) -> Program:
    with in_mlir():
        return Program(ir.Module.parse(bytecode), parameters)


def _name_values(module: ir.Module) -> None:
    """MLIR's printer takes the names of values from their locations."""
    body = function.body_of(module)
    for argument, name in zip(body.arguments, function.input_names(module), strict=True):
        argument.set_location(ir.Location.name(name))
    for operation in structure.walk(body):
        named = (operation.attributes[key] for key in _NAMES if key in operation.attributes)
        default = "stack" * (operation.name == StackCreateOp.op_name)
        if name := next((x.value for x in named if isinstance(x, ir.StringAttr)), default):
            operation.location = ir.Location.name(name)


def _spec(name: str, value: ir.Value) -> TensorSpec:
    return TensorSpec(name, dtypes.from_mlir(value.type.element_type), types.dims_of(value.type))


def parameter_specs(module: ir.Module) -> list[TensorSpec]:
    """The parameters that a module reads, sorted by name as they are in Paddle's files."""
    found: dict[str, TensorSpec] = {}
    for operation in structure.walk(function.body_of(module)):
        if operation.name == ParameterOp.op_name:
            spec = _spec(operation.opview.parameter_name, operation.result)
            if found.setdefault(spec.name, spec) != spec:
                raise IRError(f"the parameter {spec.name!r} is read with two types")
    return sorted(found.values(), key=lambda spec: spec.name.encode())
