"""Keeps weights out of the compiled code, and the work that depends on them alone out of a call.

`@prepare` takes the parameters in order of name, does that work, and leaves the results in globals
for `@main`. `@state` returns the parameters that `@main` writes.
"""

from collections.abc import Mapping

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.lowering.core import elements
from pyir.lowering.core.structured import declare_global, load_global, store_global
from pyir.lowering.weights.analysis import (
    WeightAnalysis,
    parameter_reads,
    written_parameters,
)

# On the store of a global that `@main` never writes.
FIXED = "pyir.fixed"


def split_prepare(module: ir.Module, types: Mapping[str, ir.Type] | None = None) -> None:
    """Move the work on parameters alone into `@prepare`. `types` lists all of its parameters."""
    body, written = function.body_of(module), written_parameters(module)
    reads, prepared = parameter_reads(module), WeightAnalysis.of_program(module).prepared()
    types = types or dict(sorted((name, value.type) for value, name in reads.items()))
    with ir.InsertionPoint(module.body):
        prepare = func.FuncOp("prepare", (list(map(elements.signless, types.values())), []))
        state = func.FuncOp("state", ([], [elements.signless(types[name]) for name in written]))
    entry = prepare.add_entry_block()
    arguments = dict(zip(types, entry.arguments, strict=True))
    globals_ = _Globals(module)

    with ir.InsertionPoint(entry):
        variables = {name: globals_.store(arguments[name]) for name in written}
        copies = {x: arguments[name] for x, name in reads.items() if name not in variables}
        for value in prepared:
            copy_with_inputs(value, copies)
        stored = set(prepared)  # The other copies are constants, which `@main` may still need.
        for value in reversed(copies):
            if value in stored and structure.is_used(value):
                name = globals_.store(copies[value], is_fixed=True)
                with ir.InsertionPoint.at_block_begin(body):
                    value.replace_all_uses_with(load_global(name, value.type))
            if not structure.is_used(value):
                value.owner.operation.erase()
        func.return_([])
    with ir.InsertionPoint(state.add_entry_block()):
        func.return_([load_global(variables[name], arguments[name].type) for name in written])
    if variables:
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


def copy_with_inputs(value: ir.Value, copies: dict[ir.Value, ir.Value]) -> None:
    """Compute a value at the insertion point, from those that are in `copies`."""
    if value not in copies:
        operation = value.owner.operation
        for needed in structure.inputs(operation):
            copy_with_inputs(needed, copies)
        structure.clone(operation, copies)
