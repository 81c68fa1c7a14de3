"""Guesses which tensors have many zeros, since they come from a ReLU. Only speed depends on it."""

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.extents import provably, provably_same
from pyir.lowering.codegen import nodes
from pyir.lowering.core.structured import constant_of

_MOST_STEPS = 6  # Between the ReLU and the tensor.
_CHOICES = ("arith.select", "arith.maximumf")


def rectified_share(node: nodes.Node, steps: int = _MOST_STEPS) -> float:
    """The share of the last axis that a ReLU gave, or that holds multiples of such."""
    if not steps:
        return 0
    if isinstance(node, nodes.Reshape | nodes.Pad):
        return rectified_share(node.source, steps - 1)
    if isinstance(node, nodes.Map):
        return _share_after(node, steps)
    share = 0.0
    while isinstance(node, nodes.Update) and provably_same(node.shape[:-1], node.part.shape[:-1]):
        part, whole = node.part.shape[-1], node.shape[-1]
        if isinstance(part, int) and isinstance(whole, int) and whole:
            share += rectified_share(node.part, steps - 1) * part / whole
        node = node.target
    return share


def _share_after(node: nodes.Map, steps: int) -> float:
    """Zeros stay under an upper limit, and under a factor that is broadcast."""
    source = structure.producer(node.body.payload.result)
    if source is None:
        return 0
    if source.name in _CHOICES and any(constant_of(x) == 0 for x in list(source.operands)[-2:]):
        return 1
    inputs = (x for x, _ in node.reads() if x.element_type == node.element_type)
    whole = [x for x in inputs if provably(x.size == node.size)]
    if source.name in (*_CHOICES, "arith.minimumf", "arith.mulf") and len(whole) == 1:
        return rectified_share(whole[0], steps - 1)
    return 0
