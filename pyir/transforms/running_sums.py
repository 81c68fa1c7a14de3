"""Finds the sums that a backward pass makes over the trips of a loop, and keeps them another way.

Such a sum is a carry to which terms are added, also in inner loops and branches. Only parts of it
are read or cleared before the loop ends. The sums in a user's own loops stay as they are written.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.builder import IRBuilder, inside, ir_of
from pyir.dialects_td.core.cotangents import sum_dtype
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.tensors import inverse
from pyir.dialects_td.core.values import Array, Tensor, Value, is_differentiable
from pyir.dialects_td.ops.containers.arrays import ArrayAddOp
from pyir.dialects_td.primitives.arithmetic import AddOp, CastOp
from pyir.dialects_td.primitives.arrays import ArrayHasOp, ArrayLengthOp, ArrayReadOp, ArraySetOp
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp, YieldOp
from pyir.dialects_td.primitives.gathers import GatherOp, ScatterOp
from pyir.dialects_td.primitives.movement import SliceOp, TransposeOp, UpdateSliceOp
from pyir.transforms.dataflow import builder_with, is_backward_loop

State: TypeAlias = list[Any]
# An op cannot gain results in place. So for each `if` or loop, known by its first block, other ops
# hold its new operands and results until all of them are known.
Placeholders: TypeAlias = dict[ir.Block, list[ir.Operation]]

_READERS = {op.op_name for op in (SliceOp, GatherOp, ArrayHasOp, ArrayLengthOp, ArrayReadOp)}
_UPDATES = {op.op_name for op in (UpdateSliceOp, ScatterOp, ArrayAddOp, CastOp, TransposeOp)}


@dataclass
class Read:
    """An op that reads a part of the sum."""

    operation: ir.Operation


@dataclass
class Step:
    """An op that takes the sum as its operand at `position`, and gives it on."""

    operation: ir.Operation
    position: int

    def term(self, target: IRBuilder) -> Any:
        """What an `add` adds."""
        return target.facts[self.operation.operands[1 - self.position]]

    def repeat_on(self, total: Tensor, op: Op, target: IRBuilder) -> Tensor:
        """Do to a tensor that is at least as wide what `op` does to the sum."""
        match op:
            case AddOp():
                return total + self.term(target).astype(total.dtype)
            case UpdateSliceOp():
                return op.rebuild(x=total, update=op.update.astype(total.dtype))
            case ScatterOp():
                return op.rebuild(x=total, updates=op.updates.astype(total.dtype))
        return total if isinstance(op, CastOp) else op.rebuild(x=total)


@dataclass
class Path:
    """The way of a sum through `block`. A list in it has the paths through an `if` or a loop."""

    block: ir.Block
    parts: list["Read | Step | list[Path]"]
    # Of the sum, among the results of the block's owner.
    position: int

    @property
    def owner(self) -> ir.Operation:
        return self.block.owner.operation

    def paths(self) -> Iterator["Path"]:
        yield self
        for inner in (x for part in self.parts if isinstance(part, list) for x in part):
            yield from inner.paths()

    def steps(self) -> list[Step]:
        return [part for path in self.paths() for part in path.parts if isinstance(part, Step)]

    @property
    def is_read(self) -> bool:
        return any(isinstance(part, Read) for path in self.paths() for part in path.parts)


def clears(op: Op) -> bool:
    """Whether a step overwrites a part of the sum."""
    return (
        not op.accumulate
        if isinstance(op, UpdateSliceOp | ScatterOp)
        else isinstance(op, ArraySetOp)
    )


def backward_loops(module: ir.Module) -> list[ir.Operation]:
    return list(filter(is_backward_loop, structure.walk(function.body_of(module))))


def find_sums(
    module: ir.Module, target: IRBuilder, is_wanted: Callable[[Path, IRBuilder], bool]
) -> list[Path]:
    """For each sum, its path through the outermost loop in which it `is_wanted`."""
    found: list[Path] = []
    seen: set[tuple[ir.Block, int]] = set()
    for loop in backward_loops(module):
        (body,) = structure.blocks(loop)
        for i, argument in enumerate(body.arguments):
            is_new = (body, i) not in seen and is_differentiable(target.facts[argument])
            path = _around(body, i) if is_new else None
            if path and _only_adds(path, target) and is_wanted(path, target):
                found.append(path)
                seen.update((inner.block, inner.position) for inner in path.paths())
    return found


def _only_adds(path: Path, target: IRBuilder) -> bool:
    """Casts may only widen the sum and undo that, and transposes must enclose a scatter."""
    total: Any = target.facts[path.block.arguments[path.position]]
    steps: list[Any] = [target.read(step.operation) for step in path.steps()]
    for i, op in enumerate(steps):
        if isinstance(op, CastOp) and op.dtype not in (total.dtype, sum_dtype(total.dtype)):
            return False
        if isinstance(op, TransposeOp) and not any(map(_is_gathered, (steps[i:], steps[i::-1]))):
            return False
    return bool(steps)


def _is_gathered(steps: list[Any]) -> bool:
    match steps[:3]:
        case [TransposeOp() as first, ScatterOp(), TransposeOp() as last]:
            return inverse(first.order) == last.order
    return False


def _around(body: ir.Block, position: int) -> Path | None:
    path = _follow(body.arguments[position], body, _reads(body.arguments[position]))
    return path if path and path.position == position else None


def _follow(value: ir.Value, block: ir.Block, parts: list[Any]) -> Path | None:
    while use := _only_use(value, block):
        user, position = use
        if user.name == YieldOp.op_name:
            is_loop = user.parent.name == WhileOp.op_name  # Its yield starts with the condition.
            return Path(block, parts, position - 1 if is_loop else position)
        if _is_step(user, position):
            parts.append(Step(user, position))
            value = user.result
        elif paths := _enter(value, user, position):
            parts.append(paths)
            value = user.results[paths[0].position]
        else:
            return None
        parts += _reads(value)
    return None


def _enter(value: ir.Value, user: ir.Operation, position: int) -> list[Path]:
    """The paths through the regions of `user`, if it has any and all give the sum on."""
    paths = []
    if user.name == IfOp.op_name:
        paths = [_follow(value, branch, []) for branch in structure.blocks(user)]
    elif user.name == WhileOp.op_name and position > 0:
        paths = [_around(structure.blocks(user)[0], position - 1)]
    found = [path for path in paths if path]
    return found if len(found) == len(paths) and len({x.position for x in found}) == 1 else []


def _reads(value: ir.Value) -> list[Read]:
    return [Read(user) for user in structure.users(value) if user.name in _READERS]


def _only_use(value: ir.Value, block: ir.Block) -> tuple[ir.Operation, int] | None:
    """In `block`, reads apart. All the uses in the regions of an op are one, at the position -1."""
    uses = set()
    for use in (x for x in value.uses if x.owner.operation.name not in _READERS):
        user, position = use.owner.operation, use.operand_number
        while user.block != block and user.parent.name != "func.func":
            user, position = user.parent.operation, -1
        if user.block == block:
            uses.add((user, position))
    return uses.pop() if len(uses) == 1 else None


def _is_step(operation: ir.Operation, position: int) -> bool:
    makes_hole = operation.name == ArraySetOp.op_name and operation.opview.x is None
    is_update = position == 0 and (operation.name in _UPDATES or makes_hole)
    return is_update or operation.name == AddOp.op_name


class Accumulator(ABC):
    """A way to keep a running sum, as a few values whose shapes do not change."""

    @abstractmethod
    def start(self, total: Any) -> State: ...

    @abstractmethod
    def step(self, step: Step, op: Op, state: State) -> State: ...

    def read(self, op: Op, state: State) -> Tensor:
        raise NotImplementedError

    def end_trip(self, state: State) -> State:
        return state

    @abstractmethod
    def finish(self, state: State) -> Value: ...


def replace_sums(accumulators: Sequence[tuple[Path, Accumulator]], analysed: IRBuilder) -> None:
    """Carry each accumulator's values beside its sum, which is then dead."""
    placeholders: Placeholders = {}
    for path, accumulator in accumulators:
        with analysed.scopes[path.owner.block]:
            _SumRewriter(accumulator, analysed, placeholders).replace(path)
    for owner, extras in [(x.owner.operation, extras) for x, extras in placeholders.items()]:
        count, added = len(owner.results), [x for extra in extras for x in extra.results]
        operands = [*owner.operands, *(x for extra in extras for x in extra.operands)]
        longer = structure.recreate(owner, operands, added=[x.type for x in added])
        for old, new in zip(added, list(longer.results)[count:], strict=True):
            old.replace_all_uses_with(new)
        for extra in extras:
            extra.erase()


class _SumRewriter:
    def __init__(
        self, accumulator: Accumulator, target: IRBuilder, placeholders: Placeholders
    ) -> None:
        self.accumulator = accumulator
        self.target = target
        self.placeholders = placeholders

    def replace(self, path: Path) -> None:
        loop = path.owner
        with self._building(ir.InsertionPoint(loop), loop):
            state = self.accumulator.start(self.target.facts[loop.operands[path.position + 1]])
        state = self._through([path], state)
        with self._building(structure.after_definition(state[0].ir), loop):
            self._substitute(loop.results[path.position], self.accumulator.finish(state))

    @contextmanager
    def _building(self, place: Any, source: ir.Operation) -> Iterator[None]:
        with builder_with(self.target.facts), place, locations.origin(source):
            yield

    def _substitute(self, old: ir.Value, new: Value) -> None:
        old.replace_all_uses_with(new.ir)
        self.target.facts[old].ir = new.ir

    def _along(self, path: Path, state: State) -> State:
        for part in path.parts:
            if isinstance(part, list):
                state = self._through(part, state)
                continue
            op = self.target.read(part.operation)
            with self._building(ir.InsertionPoint(part.operation), part.operation):
                if isinstance(part, Step):
                    state = self.accumulator.step(part, op, state)
                else:
                    self._substitute(part.operation.result, self.accumulator.read(op, state))
        return state

    def _through(self, paths: Sequence[Path], state: State) -> State:
        """Pass the state through an `if` or a loop, and return it as it comes out."""
        owner, results = paths[0].owner, _like(state)
        is_loop = owner.name == WhileOp.op_name
        for path in paths:
            with self.target.scopes[path.block]:
                ends = self._trip(path, _like(state)) if is_loop else self._along(path, state)
            last = structure.terminator(path.block)
            structure.recreate(last, [*last.operands, *map(ir_of, ends)])
        types, inits = [x.type for x in results], list(map(ir_of, state if is_loop else ()))
        with ir.InsertionPoint.after(owner), owner.location:
            extra = ir.Operation.create("pd_sum.extra", types, inits)
        self.placeholders.setdefault(paths[0].block, []).append(extra.operation)
        self.target.bind(list(extra.results), results)
        return results

    def _trip(self, path: Path, state: State) -> State:
        arguments = [path.block.add_argument(x.type, path.owner.location) for x in state]
        self.target.bind(arguments, state)
        state = self._along(path, state)
        with self._building(inside(path.block), path.owner):
            return self.accumulator.end_trip(state)


def _like(state: State) -> State:
    """New values for a state at the edge of a region."""
    return [Array(x.dtype, x.item_shape) if isinstance(x, Array) else x.join(x) for x in state]
