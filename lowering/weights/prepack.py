"""Takes the work on each large parameter alone out of `@prepare`, into a function of its own.

The runtime calls that *packer* as soon as it has read the parameter, and keeps only its results,
which `@prepare` takes in the parameter's place. So a large weight is never in memory twice.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import dispatches
from pyir.lowering.weights.prepare import copy_with_inputs

_LEAST_PACKED = 1 << 15  # Elements.


class Packer(NamedTuple):
    function: str
    results: list[ir.Type]


def split_packers(module: ir.Module) -> list[Packer | None]:
    """The packer of each parameter, in order. Those with the same code share one function."""
    prepare = ir.SymbolTable(module.operation)["prepare"]
    (body,) = structure.blocks(prepare)
    parameters, work = list(body.arguments), _work_on_each(body)
    names: dict[str, str] = {}
    packers: list[Packer | None] = []
    for parameter in parameters:
        operations = work[parameter]
        inner = set(operations)
        values = [parameter, *(x for operation in operations for x in operation.results)]
        results = [x for x in values if not inner.issuperset(structure.users(x))]
        is_large = math.prod(parameter.type.shape) >= _LEAST_PACKED
        if is_large and results and not any(map(dispatches.is_argument, results)):
            name = _define(module, parameter, results, names)
            packers.append(Packer(name, [x.type for x in results]))
            for result in results:
                result.replace_all_uses_with(body.add_argument(result.type, prepare.location))
            for operation in reversed(operations):
                operation.erase()
        else:
            packers.append(None)
            parameter.replace_all_uses_with(body.add_argument(parameter.type, prepare.location))
    for _ in parameters:
        body.erase_argument(0)
    types = [argument.type for argument in body.arguments]
    prepare.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    return packers


def _work_on_each(body: ir.Block) -> dict[ir.Value, list[ir.Operation]]:
    work: dict[ir.Value, list[ir.Operation]] = {parameter: [] for parameter in body.arguments}
    origins = {parameter: {parameter} for parameter in work}
    for operation in structure.operations(body):
        found = set().union(*(origins[x] for x in structure.inputs(operation)))
        origins.update(dict.fromkeys(operation.results, found))
        if len(found) == 1 and operation.results:
            work[next(iter(found))].append(operation)
    return work


def _define(
    module: ir.Module, parameter: ir.Value, results: Sequence[ir.Value], names: dict[str, str]
) -> str:
    with ir.InsertionPoint(module.body):
        packer = func.FuncOp("pack", ([parameter.type], [x.type for x in results]))
    with ir.InsertionPoint(entry := packer.add_entry_block()):
        copies = {parameter: entry.arguments[0]}
        for result in (x for x in results if x not in copies):
            copy_with_inputs(result.owner.operation, copies)
        func.return_([copies[x] for x in results])
    if (code := structure.code_of(packer.operation)) in names:
        packer.erase()
    else:
        names[code] = f"pack_{len(names)}"
        packer.attributes["sym_name"] = ir.StringAttr.get(names[code])
    return names[code]
