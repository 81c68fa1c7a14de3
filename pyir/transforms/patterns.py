"""The user's own rewrite patterns."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op, declaration_of
from pyir.dialects_td.core.rewriting import Rule, apply_rules
from pyir.dialects_td.core.verifier import verify_structure
from pyir.transforms.dead_code import remove_dead_code
from pyir.transforms.ssa import to_ssa


def pattern(*ops: Any) -> Callable[[Rule], Callable[[ir.Module], None]]:
    """Make a pass, for `run_passes`, of a function that rewrites the given ops.

    The function takes an op, whose operands and attributes are fields. It builds with `pyir.pd`,
    and returns the new results, or `None` to leave the op.
    """

    def make_pass(rule: Rule) -> Callable[[ir.Module], None]:
        def run(module: ir.Module) -> None:
            roots = set(map(declaration_of, ops))
            to_ssa(module)
            rules = {Op: lambda op: rule(op) if type(op) in roots else None}
            apply_rules(module, analyse(module, IRBuilder()), rules)
            verify_structure(module)
            remove_dead_code(module)
            analyse(module, IRBuilder())

        return update_wrapper(run, rule)

    return make_pass
