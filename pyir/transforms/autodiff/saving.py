"""Gets forward values to the backward region that uses them: through a stack, or afresh.

The reverse sweep and the rules use forward values freely. Only here is that made legal, so exactly
what they used is saved.
"""

from collections.abc import Callable

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, function, locations, structure
from pyir.dialects_td.core.declaration import DECLARATIONS, Pure
from pyir.dialects_td.core.types import handle_type
from pyir.dialects_td.primitives.stacks import StackCreateOp, TuplePopOp, TuplePushOp
from pyir.transforms.dataflow import stack_of

# An op with regions and its reverse have one number under these names, until the gradient ops are
# expanded. Unlike a reference to a block, that outlasts passes and printing.
_FORWARD, _REVERSE = "pyir.forward", "pyir.reverse"

# For a forward block and its reverse: the values to push, and the ops to run again.
Choice = Callable[[ir.Block, ir.Block], tuple[list[ir.Value], list[ir.Operation]]]


def pair_up(forward: ir.Operation, reverse: ir.Operation, number: int) -> None:
    attribute = ir.IntegerAttr.get(dtypes.to_mlir(dtypes.INT64), number)
    forward.attributes[_FORWARD] = reverse.attributes[_REVERSE] = attribute


def paired_blocks(module: ir.Module) -> list[tuple[ir.Block, ir.Block]]:
    """Each forward block that has a reverse, with that reverse. Inner ones come first."""
    forward: dict[ir.Attribute, list[ir.Block]] = {}
    pairs: list[tuple[ir.Block, ir.Block]] = []

    def visit(block: ir.Block) -> None:
        for operation in structure.operations(block):
            if not (blocks := structure.blocks(operation)):
                continue
            for inner in blocks:
                visit(inner)
            if _FORWARD in operation.attributes:
                forward[operation.attributes[_FORWARD]] = blocks
            if _REVERSE in operation.attributes:
                originals = forward.get(operation.attributes[_REVERSE], [])
                pairs.extend(zip(originals, blocks, strict=False))

    visit(function.body_of(module))
    return pairs


def forget_pairs(module: ir.Module) -> None:
    for operation in structure.walk(function.body_of(module)):
        for mark in (_FORWARD, _REVERSE):
            if len(operation.regions) and mark in operation.attributes:
                del operation.attributes[mark]


def all_but_constants(
    forward: ir.Block, reverse: ir.Block
) -> tuple[list[ir.Value], list[ir.Operation]]:
    """The choice that `undo_saving` can take back."""
    used = set(structure.captures(reverse))
    saved, repeated = [x for x in forward.arguments if x in used], []
    for operation in structure.operations(forward):
        results = [x for x in operation.results if x in used]
        is_pure = Pure in DECLARATIONS[operation.name].traits
        if results and is_pure and not len(operation.operands):
            repeated.append(operation)
        else:
            saved += results
    return saved, repeated


def save_forward_values(forward: ir.Block, reverse: ir.Block, choose: Choice) -> None:
    saved, repeated = choose(forward, reverse)
    restored: dict[ir.Value, ir.Value] = {}
    with locations.origin(forward.owner.operation), ir.InsertionPoint(reverse.operations[0]):
        if saved:
            inlet, outlet = _create_stack(forward)
            with ir.InsertionPoint(structure.terminator(forward)):
                TuplePushOp.create({"inlet": inlet, "inputs": saved}, {}, [])
            pop = TuplePopOp.create({"outlet": outlet}, {}, [value.type for value in saved])
            restored.update(zip(saved, pop.results, strict=True))
        for operation in repeated:
            restored.update(zip(operation.results, operation.clone().results, strict=True))
    structure.substitute(reverse, restored)


def undo_saving(forward: ir.Block, reverse: ir.Block) -> None:
    """Let `reverse` use the values that `forward` pushes for it directly."""
    for pop in structure.operations(reverse):
        if pop.name != TuplePopOp.op_name:
            continue
        create = stack_of(pop).owner
        users = [user for handle in create.results for user in structure.users(handle)]
        if create.is_balanced and [user.block for user in users] == [forward, reverse]:
            push = users[0]
            for popped, pushed in zip(pop.results, list(push.operands)[1:], strict=True):
                popped.replace_all_uses_with(pushed)
            for operation in (pop, push, create.operation):
                structure.erase(operation)


def _create_stack(block: ir.Block) -> tuple[ir.Value, ir.Value]:
    """One stack serves every run of the block, so it is made before the outermost region op."""
    outermost = block.owner.operation
    while outermost.parent.name != "func.func":
        outermost = outermost.parent.operation
    types = [handle_type(kind) for kind in ("stack", "inlet", "outlet")]
    with ir.InsertionPoint(outermost), locations.origin(outermost):
        _, inlet, outlet = StackCreateOp.create({}, {"is_balanced": True}, types).results
    return inlet, outlet
