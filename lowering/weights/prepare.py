"""Keeps weights out of the compiled code, and the work that depends on them alone out of a call.

`@prepare` takes the parameters in order of name, does that work, and leaves the results in globals
for `@main`. `@state` returns the parameters that `@main` writes.
"""

import math
from collections.abc import Mapping, Sequence

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.lowering.core import elements
from pyir.lowering.core.structured import (
    RESHAPES,
    declare_global,
    host_operations,
    load_global,
    store_global,
)

# Set by a scheduler on a dispatch that is to run in `@prepare`.
PREPARED = "pyir.prepared"
# On the store of a global that `@main` never writes.
FIXED = "pyir.fixed"

_BLANKS = ("arith.constant", "tensor.empty", "linalg.fill", "tensor.from_elements")


def written_parameters(module: ir.Module) -> list[str]:
    setters = (
        op for op in structure.walk(function.body_of(module)) if op.name == SetParameterOp.op_name
    )
    return sorted({op.opview.parameter_name for op in setters})


def split_prepare(module: ir.Module, types: Mapping[str, ir.Type] | None = None) -> None:
    """Move the work on parameters alone into `@prepare`. `types` lists all of its parameters."""
    body, written = function.body_of(module), written_parameters(module)
    reads = [op for op in structure.walk(body) if op.name == ParameterOp.op_name]
    types = types or dict(sorted((op.opview.parameter_name, op.result.type) for op in reads))
    with ir.InsertionPoint(module.body):
        prepare = func.FuncOp("prepare", (list(map(elements.signless, types.values())), []))
        state = func.FuncOp("state", ([], [elements.signless(types[name]) for name in written]))
    entry = prepare.add_entry_block()
    arguments = dict(zip(types, entry.arguments, strict=True))
    globals_ = _Globals(module)

    with ir.InsertionPoint(entry):
        variables = {name: globals_.store(arguments[name]) for name in written}
        fixed = {op.result: arguments[op.opview.parameter_name] for op in reads}
        fixed = {k: v for k, v in fixed.items() if k.owner.parameter_name not in variables}
        moved = _copy_prepared_work(body, fixed)
        for operation in reversed([op for op in reads if op.result in fixed] + moved):
            for result in filter(structure.is_used, operation.results):
                name = globals_.store(fixed[result], is_fixed=True)
                with ir.InsertionPoint.at_block_begin(body):
                    result.replace_all_uses_with(load_global(name, result.type))
            operation.erase()
        func.return_([])
    with ir.InsertionPoint(state.add_entry_block()):
        func.return_([load_global(variables[name], arguments[name].type) for name in written])
    _access_variables(body, variables)


class _Globals:
    def __init__(self, module: ir.Module) -> None:
        self.main = function.main_of(module)
        self.count = 0

    def store(self, value: ir.Value, is_fixed: bool = False) -> str:
        name, self.count = f"weight_{self.count}", self.count + 1
        with ir.InsertionPoint(self.main):
            declare_global(name, value.type)
        store = store_global(name, value)
        if is_fixed:
            store.attributes[FIXED] = ir.UnitAttr.get()
        return name


def _access_variables(body: ir.Block, variables: Mapping[str, str]) -> None:
    for operation in list(structure.walk(body)):
        if operation.name in (ParameterOp.op_name, SetParameterOp.op_name):
            name = variables[operation.opview.parameter_name]
            with ir.InsertionPoint(operation):
                if operation.name == ParameterOp.op_name:
                    operation.result.replace_all_uses_with(load_global(name, operation.result.type))
                else:
                    store_global(name, operation.operands[0])
            operation.erase()


def _copy_prepared_work(body: ir.Block, fixed: dict[ir.Value, ir.Value]) -> list[ir.Operation]:
    """Copy to the insertion point each op that needs only `fixed` values, and add its results."""
    moved = []
    blanks: set[ir.Value] = set()
    copies = dict(fixed)
    for operation in host_operations(body):
        needed = structure.inputs(operation)
        if not operation.results or not all(x in fixed or x in blanks for x in needed):
            continue
        if not any(x in fixed for x in needed):
            if operation.name in (*_BLANKS, *RESHAPES):
                blanks.update(operation.results)
        elif _is_worth_keeping(operation, [x for x in needed if x in fixed]):
            copy_with_inputs(operation, copies)
            fixed.update((result, copies[result]) for result in operation.results)
            moved.append(operation)
    return moved


def copy_with_inputs(operation: ir.Operation, copies: dict[ir.Value, ir.Value]) -> None:
    """Copy an op to the insertion point, after those of its inputs that are not in `copies`."""
    for value in structure.inputs(operation):
        if value not in copies:
            copy_with_inputs(value.owner.operation, copies)
    structure.clone(operation, copies)


def _is_worth_keeping(operation: ir.Operation, weights: Sequence[ir.Value]) -> bool:
    """A result that is much larger than the weights, such as a broadcast, is cheaper to redo."""
    if not operation.name.startswith(("linalg.", "tensor.", "flow.")):
        return False
    types = [result.type for result in operation.results]
    if not all(isinstance(type, ir.RankedTensorType) and type.has_static_shape for type in types):
        return False
    size = sum(math.prod(type.shape) for type in types)
    return PREPARED in operation.attributes or size <= sum(math.prod(x.type.shape) for x in weights)
