"""Shape inference, as a pass."""

from iree.compiler import ir

from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.transforms.ssa import to_ssa


def infer_shapes(module: ir.Module) -> None:
    """Make every type as static as shape inference can prove."""
    to_ssa(module)
    analyse(module, IRBuilder())
