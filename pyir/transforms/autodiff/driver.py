"""Appends a backward pass to the function of a module, in two steps.

The reverse sweep gives each op a gradient op, reverses the control flow and sums the cotangents.
Then a pattern expands each gradient op by its rule.
"""

from collections.abc import Callable, Mapping, Sequence

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, inside
from pyir.dialects_td.core.gradient_ops import GradientOp
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Value
from pyir.dialects_td.core.verifier import verify, verify_structure
from pyir.dialects_td.primitives.custom_gradients import keep_only_forward
from pyir.transforms.autodiff import saving
from pyir.transforms.autodiff.activity import Activity
from pyir.transforms.autodiff.backward import Backward, Rules
from pyir.transforms.autodiff.checkpoints import cut_into_segments, forget_segments
from pyir.transforms.autodiff.control_flow import count_trips
from pyir.transforms.autodiff.recomputing import choose_what_to_save
from pyir.transforms.autodiff.sums import Sums
from pyir.transforms.cleanup import cleanup
from pyir.transforms.decompose import decompose_for_vjp
from pyir.transforms.ssa import to_ssa

# Given an output and the builder, it emits the output's cotangent.
Seed = Callable[[Value, IRBuilder], Value]


def append_gradients(
    module: ir.Module,
    sources: Callable[[], Sequence[ir.Value]],
    seeds: Mapping[int, Seed],
    rules: Rules,
    checkpoint: bool = False,
    expands: bool = True,
) -> None:
    """Return a gradient for each source, too. `sources` is asked once the ops are decomposed."""
    if saving.paired_blocks(module):  # An earlier derivative stopped after its first step.
        expand_gradient_ops(module)
    decompose_for_vjp(module, kept=rules)
    forget_segments(module)
    if checkpoint:
        cut_into_segments(module)
    count_trips(module)
    backward = _sweep(module, sources(), seeds, rules)
    if expands:
        # The facts still hold, but what the sweep's builder would reuse may come later in a block.
        target = IRBuilder(simplifies=True)
        target.facts, target.scopes = backward.target.facts, backward.target.scopes
        _expand(module, target)
    for operation in backward.spent:
        keep_only_forward(operation)
    _save(module, is_final=expands)


def expand_gradient_ops(module: ir.Module) -> None:
    """Replace each gradient op by the ops of its Vjp rule, and save only what those use."""
    to_ssa(module)
    verify(module)
    for forward, reverse in saving.paired_blocks(module):
        saving.undo_saving(forward, reverse)
    _expand(module, analyse(module, IRBuilder(simplifies=True)))
    _save(module, is_final=True)
    verify_structure(module)  # An edit between the steps may have parted a region from its reverse.


def _sweep(
    module: ir.Module, wrt: Sequence[ir.Value], seeds: Mapping[int, Seed], rules: Rules
) -> Backward:
    body, target = function.body_of(module), analyse(module, IRBuilder(simplifies=True))
    last, sums = structure.terminator(body), Sums()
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
    return backward


def _expand(module: ir.Module, target: IRBuilder) -> None:
    apply_rules(module, target, {GradientOp: GradientOp.decompose})


def _save(module: ir.Module, is_final: bool) -> None:
    cleanup(module)  # What only dead ops use must not weigh in the choice.
    pairs = saving.paired_blocks(module)
    for forward, reverse in pairs:
        choose = choose_what_to_save if is_final else saving.all_but_constants
        saving.save_forward_values(forward, reverse, choose)
    if is_final:
        saving.forget_pairs(module)
    if pairs:
        cleanup(module)
    analyse(module, IRBuilder())
