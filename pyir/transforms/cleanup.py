"""Folding and merging. MLIR's own passes leave the ops of Python dialects alone."""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.declaration import DECLARATIONS, STOP_GRADIENT, Op, Pure
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import WhileOp
from pyir.dialects_td.primitives.shapes import CheckOp
from pyir.transforms.dead_code import remove_dead_code
from pyir.transforms.ssa import to_ssa


def canonicalize(module: ir.Module) -> None:
    """Fold constants, simplify ops, merge equal ones and drop dead ones."""
    to_ssa(module)
    remove_dead_code(module)
    # An op without operands is as simple as it can be, and most of those are constants.
    kinds = (x for x in DECLARATIONS.values() if x.operand_fields or x.defines("simplify"))
    target = analyse(module, IRBuilder(simplifies=True))
    apply_rules(module, target, dict.fromkeys(kinds, _simplify))
    cleanup(module)


def cleanup(module: ir.Module) -> None:
    merge_equal_ops(module)
    remove_dead_code(module)
    function.update_type(module)


def _simplify(op: Op) -> Any:
    if STOP_GRADIENT in op.operation.attributes:
        return None
    match op.results:
        case [Tensor() as result] if op.operand_fields and Pure in op.traits:
            if (constant := result.as_array()) is not None:
                return current().constant(constant)
    return op.simplify()


def merge_equal_ops(module: ir.Module) -> None:
    """Reuse the results of an equal pure op that dominates, and of carries that never change."""
    _merge(function.body_of(module), {})


def _merge(block: ir.Block, seen: dict[Any, list[ir.Value]]) -> None:
    outer_count = len(seen)
    for operation in structure.operations(block):
        declaration, results = DECLARATIONS.get(operation.name), list(operation.results)
        if len(operation.regions):
            if declaration is WhileOp:
                _forward_invariant_carries(operation.opview)
            for inner in structure.blocks(operation):
                _merge(inner, seen)
        elif declaration is CheckOp or (declaration and Pure in declaration.traits and results):
            types = [result.type for result in results]
            key = (declaration, *operation.operands, *operation.attributes.items(), *types)
            if (earlier := seen.setdefault(key, results)) is not results:
                for result, value in zip(results, earlier, strict=True):
                    result.replace_all_uses_with(value)
                operation.erase()
    while len(seen) > outer_count:  # This block's ops dominate nothing after it.
        seen.popitem()


def _forward_invariant_carries(loop: ir.OpView) -> None:
    following = structure.yielded(loop.body)[1:]
    for init, argument, value, result in zip(
        loop.inputs, loop.body.arguments, following, loop.outputs, strict=True
    ):
        if value in (argument, init):
            argument.replace_all_uses_with(init)
            result.replace_all_uses_with(init)
