"""Lowers primitives to linalg and scf. Stacks, arrays and parameters remain for later passes."""

from typing import Any

from iree.compiler import ir, rewrite
from iree.compiler.passmanager import PassManager

import pyir.lowering.linalg.rules  # noqa: F401
from pyir.dialects_td.core import extents, function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.declaration import DECLARATIONS, Abstract, Op, Pure
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.rewriting import apply_patterns, replace
from pyir.dialects_td.core.values import Dimension, Tensor
from pyir.dialects_td.primitives import builtin
from pyir.dialects_td.primitives.control_flow import YieldOp
from pyir.lowering.core import elements, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder
from pyir.lowering.linalg.rules.creation import from_contents


def lower_to_linalg(module: ir.Module, target: LinalgBuilder | None = None) -> None:
    """Lower a decomposed program."""
    b = target or LinalgBuilder()
    analyse(module, b)
    for value in b.facts:
        value.set_type(elements.signless(value.type))

    def pattern(operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
        op = b.read(operation)
        if op.defines("infer"):
            op.infer()  # Emits the checks that it could not decide.
        if (results := _lower(op, b)) is None:
            return False
        results = results if isinstance(results, tuple) else (results,)
        pairs = zip(results, operation.results, strict=True)
        replace(op, [_with_type(new, old.type) for new, old in pairs], b, rewriter)
        return True

    with b:
        names = (name for name in DECLARATIONS if name != YieldOp.op_name)
        apply_patterns(module.operation, dict.fromkeys(names, pattern))
    b.finish()
    for operation in list(structure.walk(function.body_of(module))):
        if operation.name == builtin.CombineOp.op_name and not structure.is_used(operation.result):
            structure.erase(operation)
    _unify_array_types(module)
    function.update_type(module)
    simplify(module)


def simplify(module: ir.Module) -> None:
    """Run MLIR's own folding, merging and dead-code removal."""
    PassManager.parse("builtin.module(canonicalize, cse, canonicalize)").run(module.operation)
    apply_patterns(module.operation, {"arith.select": _restore_branch})


def _restore_branch(select: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """MLIR folds an `if` that only chooses into a select, which would hide who shares storage."""
    if not isinstance(select.result.type, ir.RankedTensorType | ir.OpaqueType):
        return False
    condition, a, b = map(Scalar, select.operands)
    rewriter.replace_op(select, [structured.if_else(condition, lambda: [a], lambda: [b])[0].value])
    return True


def _lower(op: Op, b: LinalgBuilder) -> Any:
    if Abstract in op.traits:
        return None
    match op.results:
        case [Tensor() as out] if op.operand_fields and Pure in op.traits and _is_host_work(out, b):
            return from_contents(out, b)
    if (rule := b.rule_for(op)) is None:
        raise Unsupported("this op has no lowering; decompose the program first")
    return rule(op, b)


def _is_host_work(out: Tensor, b: LinalgBuilder) -> bool:
    """Whether the elements follow from extents, and from integers that the host already has."""
    if out.contents is None or out.dtype not in elements.HOST_DTYPES:
        return False
    leaves = (leaf for known in out.contents.flat for leaf in extents.leaves(known))
    return all(
        x.source is not out and (isinstance(x, Dimension) or b.is_on_host(x.source)) for x in leaves
    )


def _with_type(value: ir.Value, type: ir.Type) -> ir.Value:
    return structured.cast(value, type) if isinstance(type, ir.RankedTensorType) else value


def _unify_array_types(module: ir.Module) -> None:
    """`scf` needs equal types on every path, and nothing reads an array's item type any more."""
    array = ir.OpaqueType.get("pd", "array")
    for value in structure.values(function.body_of(module)):
        if isinstance(value.type, ir.OpaqueType) and value.type.data.startswith("array"):
            value.set_type(array)
