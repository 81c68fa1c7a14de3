"""Hands the ops that have a host routine over to it."""

from iree.compiler import ir

import pyir.dialects_td.ops  # noqa: F401
from pyir.dialects_td.core import structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.primitives.host_calls import HasHostRoutine
from pyir.transforms.decompose import decompose_to_reals

WITH_ROUTINES = frozenset(x for x in DECLARATIONS.values() if issubclass(x, HasHostRoutine))


def call_host_routines(module: ir.Module, kept: frozenset[type[Op]]) -> None:
    """It follows the removal of dead code, since a routine skips the results that nothing uses."""
    if not WITH_ROUTINES.isdisjoint(map(DECLARATIONS.get, structure.op_names(module.body))):
        target = analyse(module, IRBuilder(simplifies=True))
        apply_rules(module, target, {HasHostRoutine: lambda op: op.on_host()})
        decompose_to_reals(module, kept)
