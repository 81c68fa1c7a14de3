"""Appends a backward pass to the function of a module."""

from collections.abc import Callable, Mapping, Sequence

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, inside
from pyir.dialects_td.core.values import Value
from pyir.dialects_td.primitives.custom_gradients import keep_only_forward
from pyir.transforms.autodiff.activity import Activity
from pyir.transforms.autodiff.backward import Backward, Rules
from pyir.transforms.autodiff.checkpoints import cut_into_segments, forget_segments
from pyir.transforms.autodiff.control_flow import count_trips
from pyir.transforms.autodiff.saving import save_forward_values
from pyir.transforms.autodiff.sums import Sums
from pyir.transforms.cleanup import cleanup
from pyir.transforms.decompose import decompose_for_vjp

# Given an output and the builder, it emits the output's cotangent.
Seed = Callable[[Value, IRBuilder], Value]


def append_gradients(
    module: ir.Module,
    sources: Callable[[], Sequence[ir.Value]],
    seeds: Mapping[int, Seed],
    rules: Rules,
    checkpoint: bool = False,
) -> None:
    """Return a gradient for each source, too. `sources` is asked once the ops are decomposed."""
    decompose_for_vjp(module, kept=rules)
    forget_segments(module)
    if checkpoint:
        cut_into_segments(module)
    count_trips(module)
    body, wrt = function.body_of(module), sources()
    last, sums = structure.terminator(body), Sums()
    target = analyse(module, IRBuilder(simplifies=True))
    activity = Activity(body, wrt, [last.operands[i] for i in seeds], target)
    backward = Backward(target, activity, rules)
    with target, inside(body):
        for i, seed in seeds.items():
            output = target.facts[last.operands[i]]
            cotangent = seed(output, target)
            if output in activity:
                sums.add(output, cotangent)
        backward.reverse(body, sums)
        gradients = [sums.dense(target.facts[source]).ir for source in wrt]
    structure.recreate(last, [*last.operands, *gradients])
    for operation in backward.spent:
        keep_only_forward(operation)
    for forward, start in backward.reversed_regions:
        save_forward_values(forward, start.block)
        start.erase()
    cleanup(module)
    analyse(module, IRBuilder())
