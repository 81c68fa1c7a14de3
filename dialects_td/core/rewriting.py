"""Runs rules as MLIR rewrite patterns, and keeps the facts about values up to date."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from iree.compiler import ir, rewrite

from pyir.dialects_td.core import builder, locations, structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.scopes import current_scope
from pyir.dialects_td.core.values import Value, Vector

# Given an op, return the values that replace its results, or `None` to leave it.
Rule: TypeAlias = Callable[[Any], Any]
Pattern: TypeAlias = Callable[[ir.Operation, rewrite.PatternRewriter], bool]


def apply_patterns(root: ir.Operation, patterns: Mapping[str, Pattern]) -> None:
    """Visit each op under `root` once, in order, and inner ops before the op that holds them.

    A pattern returns whether it changed the IR. It builds before its op, at that op's origin.
    """

    def adapt(pattern: Pattern) -> Callable[[ir.OpView, rewrite.PatternRewriter], bool]:
        def has_failed(view: ir.OpView, rewriter: rewrite.PatternRewriter) -> bool:
            operation = view.operation
            place = ir.InsertionPoint(operation)
            with locations.blame(operation), locations.origin(operation), place:
                return not pattern(operation, rewriter)

        return has_failed

    pattern_set = rewrite.RewritePatternSet()
    for name, pattern in patterns.items():
        pattern_set.add(name, adapt(pattern))
    rewrite.walk_and_apply_patterns(root, pattern_set.freeze())


def apply_rules(module: ir.Module, target: IRBuilder, rules: Mapping[type[Op], Rule]) -> None:
    """Make a pattern of each rule, for its op and the ops derived from it, and apply them."""

    def pattern(rule: Rule, operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
        op = target.read(operation)
        with target.scopes.get(operation.block) or current_scope():
            if (results := rule(op)) is None:
                return False
            results = builder.as_list(results)
        _check_replacements(op, results)
        for old, new in zip(op.results, results, strict=True):
            if isinstance(old, Vector) and isinstance(new, Vector):
                for member, replacement in zip(old.members, new.members, strict=True):
                    member.ir = replacement.ir
        replace(op, [value.ir for value in results], target, rewriter)
        return True

    patterns: dict[str, Pattern] = {}
    for name in filter(DECLARATIONS.get, structure.op_names(module.body)):
        if bases := [base for base in DECLARATIONS[name].__mro__ if base in rules]:
            patterns[name] = partial(pattern, rules[bases[0]])
    with target:
        apply_patterns(module.operation, patterns)


def _check_replacements(op: Op, results: list[Value]) -> None:
    if len(results) != len(op.results) or not all(isinstance(x, Value) for x in results):
        raise IRError(f"a rule must give {len(op.results)} values or None, not {results}")
    if any(new.ir == old.ir for old, new in zip(op.results, results, strict=True)):
        raise IRError("a rule gave the op's own result; to leave an op, return None")


def replace(
    op: Op, results: list[ir.Value], target: IRBuilder, rewriter: rewrite.PatternRewriter
) -> None:
    """Replace `op`. Extents that are read from its results will read the new values."""
    for old, new in zip(op.results, results, strict=True):
        del target.facts[old.ir]
        old.ir = new
        target.facts.setdefault(new, old)
    rewriter.replace_op(op.operation, results)
