"""Replaces composite ops by their decompositions."""

from collections.abc import Callable
from typing import Any

from iree.compiler import ir

from dialects_td import attributes, function, locations, structure
from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder
from dialects_td.declaration import STOP_GRADIENT, Op
from dialects_td.ops.mutation import ShareDataOp
from dialects_td.rewriting import apply_rules
from pyir.passes.cleanup import cleanup
from pyir.passes.ssa import to_ssa


def decompose(module: ir.Module) -> None:
    """Rewrite the program in primitives only. This drops `detach` and custom Vjp rules."""
    _expand(module, lambda op: op.defines("decompose"))


def decompose_for_vjp(module: ir.Module) -> None:
    """Rewrite the program in ops that have a Vjp rule or that pass no gradient."""
    to_ssa(module)
    _spell_out_cuts(module)
    _expand(module, has_no_rule)


def has_no_rule(op: Op) -> bool:
    return op.defines("decompose") and not op.defines("vjp") and not isinstance(op, ShareDataOp)


def _expand(module: ir.Module, expands: Callable[[Op], bool]) -> None:
    def rule(op: Op) -> Any:
        return op.decompose() if expands(op) else op.simplify()

    to_ssa(module)
    apply_rules(module, analyse(module, IRBuilder(expands, simplifies=True)), {Op: rule})
    cleanup(module)


def _spell_out_cuts(module: ir.Module) -> None:
    """Follow each result that has `stop_gradient` by a `detach`."""
    for operation in structure.walk(function.body_of(module)):
        if STOP_GRADIENT not in operation.attributes:
            continue
        flags = attributes.from_mlir(operation.attributes[STOP_GRADIENT])
        del operation.attributes[STOP_GRADIENT]
        with ir.InsertionPoint.after(operation), locations.origin(operation):
            for flag, result in zip(flags, operation.results, strict=False):
                if flag and isinstance(result.type, ir.RankedTensorType):
                    detach = ShareDataOp.create({"x": result}, {}, [result.type])
                    result.replace_all_uses_except(detach.result, detach)
