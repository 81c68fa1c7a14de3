"""Trades time for memory: the backward pass runs a loop again, one segment at a time.

Each segment is longer than the last by a constant. So after n trips both the number of segments,
whose first carries are saved, and the longest, whose trips are, grow as the square root of n.
"""

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, structure
from pyir.dialects_td.core.analysis import Analysis, analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Pure, Terminator
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Tensor, Value, scalar
from pyir.dialects_td.primitives.control_flow import WhileOp, loop
from pyir.dialects_td.primitives.shapes import CheckOp
from pyir.transforms.autodiff.backward import Backward
from pyir.transforms.autodiff.sums import Sums

_SEGMENT = "pyir.segment"
_GROWTH = 2
# The first carries of a segment's loop.
_LENGTH, _IS_REPLAY, _TRIPS = range(3)


def cut_into_segments(module: ir.Module) -> None:
    """Make each outermost loop a loop over segments."""
    target = analyse(module, IRBuilder())
    apply_rules(
        module, target, {WhileOp: lambda op: _cut(op, target) if _is_outermost(op) else None}
    )


def forget_segments(module: ir.Module) -> None:
    """The segments of an earlier derivative are loops like any other: they have lost carries."""
    for operation in structure.walk(module.body):
        if _SEGMENT in operation.attributes:
            del operation.attributes[_SEGMENT]


def _is_outermost(op: WhileOp) -> bool:
    outer = op.operation.parent
    while outer.name not in ("func.func", WhileOp.op_name):
        outer = outer.parent
    return outer.name == "func.func"


def _cut(op: WhileOp, target: IRBuilder) -> tuple[Value, ...]:
    for name in {operation.name for operation in structure.walk(op.body)}:
        if not DECLARATIONS[name].traits & {Pure, Terminator} and name != CheckOp.op_name:
            raise Unsupported(f"checkpoint=True cannot run a loop twice that holds {name}")
    facts = [target.facts[argument] for argument in op.body.arguments]

    def carries(leading: list[Tensor]) -> list[Value]:
        return [x.join(x, target.scopes[op.body]) for x in (*leading, *facts)]

    def trip(
        length: Tensor, is_replay: Tensor, count: Tensor, _: Tensor, *given: Value
    ) -> list[Value]:
        condition, *following = Analysis(target).inline(op.body, given)
        holds = scalar(condition, dtypes.BOOL)  # type: ignore[arg-type]
        # A replay takes as many trips as the first run, even if it rounds in another way.
        return [
            (holds | is_replay) & (count + 1 < length),
            length,
            is_replay,
            count + 1,
            holds,
            *following,
        ]

    def segment(length: Tensor, *given: Value) -> list[Value]:
        yes = scalar(1, dtypes.BOOL)
        leading = [length, scalar(0, dtypes.BOOL), scalar(0, dtypes.INT64), yes]
        holds, *following = loop(yes, [*leading, *given], carries(leading), trip)[_TRIPS + 1 :]
        holds.ir.owner.attributes[_SEGMENT] = ir.UnitAttr.get()
        return [holds, length + _GROWTH, *following]

    first = [scalar(_GROWTH, dtypes.INT64)]
    return tuple(loop(op.cond, [*first, *op.inputs], carries(first), segment)[1:])


def replayed(op: WhileOp, backward: Backward, sums: Sums) -> WhileOp:
    """The loop to reverse: for a segment, a copy that runs right here."""
    if _SEGMENT not in op.operation.attributes:
        return op
    is_replay, copy = scalar(1, dtypes.BOOL), structure.clone(op.operation, {})
    del copy.attributes[_SEGMENT]
    copy.operands[1 + _LENGTH], copy.operands[1 + _IS_REPLAY] = op.outputs[_TRIPS].ir, is_replay.ir
    Analysis(backward.target).operation(copy)
    backward.activity.extend_to_copy(op.operation, copy)
    again = backward.target.read(copy)
    assert isinstance(again, WhileOp)
    for old, new in zip(op.outputs, again.outputs, strict=True):
        sums.add(new, sums.get(old), sums.presence(old))
    return again
