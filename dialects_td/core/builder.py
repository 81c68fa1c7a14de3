"""Where ops go when a rule builds them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Token
from functools import reduce
from typing import Any, Self, TypeVar

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from pyir.dialects_td.core import dtypes, open_axes, structure, values
from pyir.dialects_td.core.current import BUILDER, current
from pyir.dialects_td.core.declaration import ALIAS, DECLARATIONS, External, Op, declaration_of
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.evaluation import Evaluator
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.inference_cache import key_of, remembered
from pyir.dialects_td.core.messages import Message, as_text, blanks
from pyir.dialects_td.core.registry import builtin, pd, prim
from pyir.dialects_td.core.scopes import Scope, current_scope
from pyir.dialects_td.core.values import Dimension, Tensor, Value, Vector

OpT = TypeVar("OpT", bound=Op)


def defining_op(value: Value, declaration: type[OpT]) -> OpT | None:
    """The op that defines `value`, if there is one and it is of the class asked for."""
    operation = None if value.ir is None else structure.producer(value.ir)
    if operation is None or not issubclass(DECLARATIONS.get(operation.name, object), declaration):
        return None
    return current().read(operation)


def ir_of(value: Value) -> ir.Value:
    if value.ir is None:
        raise IRError(f"a value of type {value.type} has escaped from the function that made it")
    return value.ir


def infer(op: Op) -> list[Value]:
    """The facts about the results of `op`, from its shape rule or else its decomposition."""
    # Such an op may go by its declared types, which the key lacks.
    if op.takes_like or External in op.traits:
        return _infer(op)
    key = type(op), *[key_of(getattr(op, name)) for name in op.argument_fields]
    return remembered(key, _infer, op)


def valid_cases(op: Op) -> list[tuple[Extent, Op, list[Value]]]:
    """The cases of an open axis that the shapes allow, with the facts about their results."""
    found, error = [], IRError("there are more axes than the operand has, or some are repeated")
    for condition, case in open_axes.cases(op):
        try:
            found.append((condition, case, infer(case)))
        except IRError as reason:
            error = reason
    if not found:
        raise error
    return found


def _either(a: Value, b: Value) -> Value:
    if isinstance(a, Vector) and isinstance(b, Vector):
        return Vector(list(map(_either, a.members, b.members)))
    return a.join(b)


def _infer(op: Op) -> list[Value]:
    with Builder():
        if open_axes.has_open_axis(op):
            by_result = zip(*(results for _, _, results in valid_cases(op)), strict=True)
            return [reduce(_either, alternatives) for alternatives in by_result]
        if op.defines("infer"):
            return as_list(op.infer())
        with Scope() as inner:
            results = as_list(op.decompose())
        return [result.copy(inner) for result in results]


def as_list(results: Any) -> list[Value]:
    """A rule returns one result or a tuple of them. A list is one result: a vector."""
    results = results if isinstance(results, tuple) else (results,)
    return [builtin.combine(result) if isinstance(result, list) else result for result in results]


class Builder:
    """Infers the results of ops, and makes no IR."""

    makes_ir = False
    traces = False

    def __init__(self) -> None:
        self._tokens: list[Token[Builder]] = []

    def __enter__(self) -> Self:
        self._tokens.append(BUILDER.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        BUILDER.reset(self._tokens.pop())

    def emit(self, op: Op) -> Sequence[Value]:
        is_inferred = op.defines("infer") or open_axes.has_open_axis(op)
        return infer(op) if is_inferred else as_list(op.decompose())

    def check(self, condition: Extent, message: Message) -> None:
        """Handle a condition that only run time can decide."""

    def read(self, operation: ir.Operation) -> Op | None:
        return None

    def defining_op(self, value: Value, kind: Any = None) -> Op | None:
        op = defining_op(value, Op)
        return op if kind is None or type(op) is declaration_of(kind) else None

    def cut(self, value: Value, is_cut: bool) -> None:
        """Stop the gradient of the later uses of `value`, or let it pass again."""
        value.is_stopped = is_cut

    def name(self, value: Value, alias: str) -> None:
        """Print `value` under `alias`."""

    def constant(self, array: NDArray[Any]) -> Tensor:
        if not self.makes_ir and not values.is_small(array.shape):
            return Tensor(array.dtype, array.shape)
        wide = np.complex128 if dtypes.is_complex(array.dtype) else np.float64
        plain = array.astype(wide if dtypes.is_float(array.dtype) else np.int64)
        return pd.assign_value(array.shape, array.dtype, plain.ravel().tolist())

    def integer(self, extent: Extent) -> Tensor:
        """An int64 tensor of rank 0 that holds `extent`."""
        return Tensor(dtypes.INT64, (), values.as_contents(extent))

    def integers(self, numbers: Sequence[Extent]) -> Tensor:
        """An int64 tensor of rank 1 that holds `numbers`."""
        static = [number for number in numbers if isinstance(number, int)]
        if len(static) == len(numbers):
            return pd.assign_value((len(static),), dtypes.INT64, static)
        return prim.pack([self.integer(number) for number in numbers])


class IRBuilder(Builder):
    """Emits ops at MLIR's current insertion point, and knows the facts about every value.

    Ops that satisfy `expands` are decomposed on the way. With `simplifies`, rules may be replaced
    by cheaper ones.
    """

    makes_ir = True

    def __init__(
        self, expands: Callable[[Op], bool] = lambda op: False, simplifies: bool = False
    ) -> None:
        super().__init__()
        self.expands = expands
        self.simplifies = simplifies
        self.facts: dict[ir.Value, Value] = {}
        self.scopes: dict[ir.Block, Scope] = {}
        self._memo: dict[tuple[ir.Block, Any], Any] = {}

    def bind(self, ir_values: Sequence[ir.Value], facts: Sequence[Value]) -> None:
        for ir_value, value in zip(ir_values, facts, strict=True):
            value.ir = ir_value
            self.facts[ir_value] = value

    def bind_block(self, block: ir.Block, arguments: Sequence[Value]) -> None:
        """Make `block` a part of the current scope, with these facts about its arguments."""
        self.scopes[block] = scope = current_scope()
        for argument in arguments:
            argument.scope = scope
        self.bind(list(block.arguments), arguments)

    def read(self, operation: ir.Operation) -> Op:
        op = DECLARATIONS[operation.name].read(operation, self.facts.__getitem__)
        op.bind([self.facts[result] for result in operation.results])
        return op

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """Call `make` the first time that `key` is asked for in the current block."""
        key = (ir.InsertionPoint.current.block, key)
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def emit(self, op: Op) -> Sequence[Value]:
        if self.simplifies and (simpler := op.simplify()) is not None:
            return as_list(simpler)
        return self.expand(op) if self.expands(op) else self.emit_as_is(op, infer(op))

    def expand(self, op: Op) -> Sequence[Value]:
        return as_list(op.decompose())

    def cut(self, value: Value, is_cut: bool) -> None:
        if not isinstance(value, Tensor):
            raise IRError(f"only a tensor has stop_gradient, not {value.type}")
        if is_cut:
            self._reroute(value, pd.share_data)
        elif (detach := self.defining_op(value, "share_data")) is not None:
            self.bind([detach.operation.operands[0]], [value])
        value.is_stopped = is_cut

    def name(self, value: Value, alias: str) -> None:
        source = structure.producer(ir_of(value))
        if source is None or len(source.results) > 1:
            self._reroute(value, pd.assign if isinstance(value, Tensor) else pd.assign_array)
        value.ir.owner.attributes[ALIAS] = ir.StringAttr.get(alias)

    def _reroute(self, value: Value, through: Callable[[Any], Value]) -> None:
        """Make the later uses of `value` read `through(value)`."""
        with structure.after_definition(ir_of(value)), value.scope:
            self.bind([through(value).ir], [value])

    @contextmanager
    def forgetting(self, block: ir.Block) -> Iterator[None]:
        """Build in a block that is then given away. Nothing may refer to its values afterwards."""
        memo, self._memo = self._memo, {}
        try:
            with inside(block):
                yield
        finally:
            self._memo = memo
            self._forget(block)

    def _forget(self, block: ir.Block) -> None:
        for ir_value in structure.values(block):
            if (value := self.facts.pop(ir_value, None)) is not None and value.ir == ir_value:
                value.ir = None

    def discard(self, operation: ir.Operation) -> None:
        """Erase an op without results, and forget what its regions define."""
        blocks = set(structure.blocks(operation))
        for block in list(blocks):
            blocks.update(inner for op in structure.walk(block) for inner in structure.blocks(op))
            self._forget(block)
        # MLIR may give the address of a block to a new one.
        for block in blocks:
            self.scopes.pop(block, None)
        self._memo = {key: x for key, x in self._memo.items() if key[0] not in blocks}
        structure.erase(operation)

    def emit_as_is(self, op: Op, results: Sequence[Value]) -> Sequence[Value]:
        operands = {}
        for field in op.operand_fields:
            given, value = op.given.get(field.name), getattr(op, field.name)
            if field.is_variadic:
                operands[field.name] = list(map(ir_of, value))
            elif value is not None:
                operands[field.name] = ir_of(self._operand(field.kind.emit, given, value))
        settings = {field.name: getattr(op, field.name) for field in op.attribute_fields}
        op.operation = op.create(operands, settings, [result.type for result in results])
        self.bind(list(op.operation.results), results)
        return results

    def _operand(self, emit: Callable[[Any], Value], given: Any, value: Any) -> Value:
        if isinstance(given, Value) and not isinstance(given, Vector):
            return given
        return value if isinstance(value, Value) else emit(value)

    def check(self, condition: Extent, message: Message) -> None:
        def emit() -> None:
            numbers = [self.integer(n) for n in message if not isinstance(n, str)]
            prim.check(self.integer(condition), numbers, as_text(*message), blanks(message))

        self.once(("check", condition), emit)

    def integer(self, extent: Extent) -> Tensor:
        return self.once("integers", lambda: _TensorEvaluator(self))(extent)

    def integers(self, numbers: Sequence[Extent]) -> Tensor:
        return self.once(tuple(numbers), lambda: Builder.integers(self, numbers))


class _TensorEvaluator(Evaluator[Tensor]):
    def __init__(self, target: IRBuilder) -> None:
        super().__init__()
        self.target = target

    def constant(self, number: int) -> Tensor:
        return values.scalar(number, dtypes.INT64)

    def leaf(self, leaf: Any) -> Tensor:
        source: Tensor = leaf.source
        if source.rank == 0 and source.dtype == dtypes.INT64:
            return source
        # Next to its source, so that a backward pass saves the integer and not the tensor.
        with structure.after_definition(ir_of(source)), source.scope:
            if isinstance(leaf, Dimension):
                return self.target.once(leaf, lambda: prim.dim(source, leaf.axis))
            return self.target.once(leaf, lambda: prim.element(source, leaf.position))

    def binary(self, kind: str, a: Tensor, b: Tensor) -> Tensor:
        build = prim.broadcast_extent if kind == "broadcast" else getattr(pd, kind)
        return build(a, b).astype(dtypes.INT64)


@contextmanager
def inside(block: ir.Block) -> Iterator[None]:
    """Build at the end of `block`, before its terminator if it has one."""
    last = structure.terminator(block) if len(block.operations) else None
    is_closed = last is not None and last.name in ("pd_cf.yield", "func.return")
    with ir.InsertionPoint(last if is_closed else block):
        yield
