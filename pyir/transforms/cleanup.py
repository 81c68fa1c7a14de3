"""Folding and merging. MLIR's own passes leave the ops of Python dialects alone."""

from collections import ChainMap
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
    apply_rules(module, analyse(module, IRBuilder(simplifies=True)), {Op: _simplify})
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
    _merge(function.body_of(module), ChainMap())


def _merge(block: ir.Block, seen: ChainMap[Any, ir.Operation]) -> None:
    for operation in structure.operations(block):
        declaration = DECLARATIONS.get(operation.name)
        if len(operation.regions):
            if declaration is WhileOp:
                _forward_steady_carries(operation.opview)
            for inner in structure.blocks(operation):
                _merge(inner, seen.new_child())
        elif declaration is CheckOp or (
            declaration and Pure in declaration.traits and operation.results
        ):
            results = list(operation.results)
            types = tuple(result.type for result in results)
            key = (
                operation.name,
                tuple(operation.operands),
                tuple(operation.attributes.items()),
                types,
            )
            if (earlier := seen.setdefault(key, operation)) is not operation:
                for result, value in zip(results, earlier.results, strict=True):
                    result.replace_all_uses_with(value)
                operation.erase()


def _forward_steady_carries(loop: ir.OpView) -> None:
    following = structure.yielded(loop.body)[1:]
    for init, argument, value, result in zip(
        loop.inputs, loop.body.arguments, following, loop.outputs, strict=True
    ):
        if value in (argument, init):
            argument.replace_all_uses_with(init)
            result.replace_all_uses_with(init)
