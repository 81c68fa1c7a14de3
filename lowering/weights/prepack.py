"""Takes the work on each large parameter alone out of `@prepare`, into a function of its own.

The runtime calls that *prepack* as soon as it has read the parameter, and keeps only its results,
which `@prepare` takes in the parameter's place. So a large weight is never in memory twice.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import structure
from pyir.lowering.core.structured import is_argument, item_size
from pyir.lowering.weights.analysis import WeightAnalysis
from pyir.lowering.weights.prepare import copy_with_inputs

_LEAST_BYTES = 1 << 17


class Prepack(NamedTuple):
    function: str
    results: list[ir.Type]


def split_prepacks(module: ir.Module) -> list[Prepack | None]:
    """The prepack of each parameter, in order. Those with the same code share one function."""
    prepare = ir.SymbolTable(module.operation)["prepare"]
    (body,) = structure.blocks(prepare)
    parameters = list(body.arguments)
    work: dict[ir.Value, list[ir.Value]] = {parameter: [] for parameter in parameters}
    for value, origins in WeightAnalysis(body, parameters).origins.items():
        if len(origins) == 1:
            work[next(iter(origins))].append(value)
    names: dict[str, str] = {}
    prepacks: list[Prepack | None] = []
    for parameter in parameters:
        values = work[parameter]
        operations = [x.owner.operation for x in values[1:]]
        inner = set(operations)
        results = [x for x in values if not inner.issuperset(structure.users(x))]
        is_large = math.prod(parameter.type.shape) * item_size(parameter.type) >= _LEAST_BYTES
        if is_large and results and not any(map(is_argument, results)):
            name = _define(module, parameter, results, names)
            prepacks.append(Prepack(name, [x.type for x in results]))
            for result in results:
                result.replace_all_uses_with(body.add_argument(result.type, prepare.location))
            for operation in reversed(operations):
                operation.erase()
        else:
            prepacks.append(None)
            parameter.replace_all_uses_with(body.add_argument(parameter.type, prepare.location))
    for _ in parameters:
        body.erase_argument(0)
    types = [argument.type for argument in body.arguments]
    prepare.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    return prepacks


def _define(
    module: ir.Module, parameter: ir.Value, results: Sequence[ir.Value], names: dict[str, str]
) -> str:
    with ir.InsertionPoint(module.body):
        prepack = func.FuncOp("pack", ([parameter.type], [x.type for x in results]))
    with ir.InsertionPoint(entry := prepack.add_entry_block()):
        copies = {parameter: entry.arguments[0]}
        for result in results:
            copy_with_inputs(result, copies)
        func.return_([copies[x] for x in results])
    if (code := structure.code_of(prepack.operation)) in names:
        prepack.erase()
    else:
        names[code] = f"pack_{len(names)}"
        prepack.attributes["sym_name"] = ir.StringAttr.get(names[code])
    return names[code]
