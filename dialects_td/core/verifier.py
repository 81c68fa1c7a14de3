"""Checks a program. MLIR's own verifier knows nothing about ops that Python defines."""

from collections import Counter

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure, types, values
from pyir.dialects_td.core.analysis import Analysis
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Terminator
from pyir.dialects_td.core.errors import IRError, Unsupported

MOST_NESTING = 32
# Gradients and decompositions add levels to those that were written.
_MOST_DERIVED_NESTING = 2 * MOST_NESTING


def refuse_unknown_ops(counts: Counter[str]) -> None:
    if counts:
        listed = ", ".join(f"{name} ({count})" for name, count in sorted(counts.items()))
        raise Unsupported(f"unsupported ops: {listed}")


def verify(module: ir.Module) -> None:
    """Check the structure, each op's fields, and that declared types agree with inferred ones."""
    verify_structure(module)
    facts = IRBuilder()
    Analysis(facts).run(module)
    for operation in structure.walk(function.body_of(module)):
        arguments = [value for block in structure.blocks(operation) for value in block.arguments]
        with locations.blame(operation):
            for role, group in (("result", operation.results), ("block argument", arguments)):
                for i, value in enumerate(group):
                    wanted = facts.facts[value].type
                    if not types.are_compatible(value.type, wanted):
                        raise IRError(f"{role} {i} must be {wanted}, not {value.type}")


def verify_structure(module: ir.Module) -> None:
    _verify_block(body := function.body_of(module), set(), depth=0)
    verify_boundary(module)
    names = Counter(function.input_names(module))
    if repeated := [name for name, count in names.items() if count > 1]:
        raise IRError(f"two inputs are named {repeated[0]!r}")
    used = (operation.name for operation in structure.walk(body))
    refuse_unknown_ops(Counter(n for n in used if n not in DECLARATIONS and n != "func.return"))


def verify_boundary(module: ir.Module) -> None:
    body = function.body_of(module)
    for value in [*body.arguments, *structure.yielded(body)]:
        if not isinstance(values.of_type(value.type), values.Tensor):
            raise IRError(f"inputs and outputs must be tensors, not {value.type}")


def _verify_block(block: ir.Block, visible: set[ir.Value], depth: int) -> None:
    if depth > _MOST_DERIVED_NESTING:
        raise Unsupported(f"control flow nests more than {_MOST_DERIVED_NESTING} deep")
    operations = structure.operations(block)
    wanted = "pd_cf.yield" if depth else "func.return"
    if not operations or operations[-1].name != wanted:
        raise IRError(f"a block must end in {wanted}")
    defined = list(block.arguments)
    visible.update(defined)
    for operation in operations:
        with locations.blame(operation):
            for i, operand in enumerate(operation.operands):
                if operand not in visible:
                    raise IRError(f"operand {i} is used before it is defined")
            if declaration := DECLARATIONS.get(operation.name):
                if Terminator in declaration.traits and operation != operations[-1]:
                    raise IRError("must be the last op of its block")
                counts = [len(region.blocks) for region in operation.regions]
                if counts != [1] * len(declaration.region_fields):
                    raise IRError(f"needs {len(declaration.region_fields)} regions of one block")
                for inner in structure.blocks(operation):
                    _verify_block(inner, visible, depth + 1)
        defined += operation.results
        visible.update(operation.results)
    visible.difference_update(defined)
