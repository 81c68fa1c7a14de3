"""Lowers stacks, arrays and the random counter to the `mem` ops on tensors."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from iree.compiler import ir, rewrite

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.primitives import arrays, stacks
from pyir.dialects_td.primitives.random import NextKeyOp
from pyir.lowering.bufferize import mem
from pyir.lowering.bufferize.arrays import Array, ArrayLayout
from pyir.lowering.bufferize.converter import CONTROL_FLOW, Converter, Rule
from pyir.lowering.bufferize.stacks import Stack
from pyir.lowering.core import structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar

_PUSH, _POP = stacks.TuplePushOp.op_name, stacks.TuplePopOp.op_name
_SET, _READ = arrays.ArraySetOp.op_name, arrays.ArrayReadOp.op_name


def lower_containers(module: ir.Module, word: ir.Type | None = None) -> None:
    """`word` is the element type of the arrays' tables, if that is not `index`."""
    body = function.body_of(module)
    operations = structured.host_operations(body)
    if not any(op.name in _RULES for op in operations):
        return
    layouts = _array_layouts(operations, word or ir.IndexType.get())
    for user in (user for array in layouts for user in structure.users(array)):
        if user.name not in _RULES and not user.name.startswith("scf."):
            with locations.blame(user):
                raise Unsupported("an op on an array cannot stay whole")
    _Containers(layouts).convert(body)
    # An integer that a rule wraps in a tensor, and the next op takes out, then needs no buffer.
    no_patterns = rewrite.RewritePatternSet().freeze()
    rewrite.apply_patterns_and_fold_greedily(function.main_of(module), no_patterns)


def _is_array(value: ir.Value) -> bool:
    return isinstance(value.type, ir.OpaqueType) and value.type.data == "array"


def _members(operation: ir.Operation) -> list[ir.Value]:
    return list(operation.operands)[1:] if operation.name == _PUSH else list(operation.results)


def _flows(operation: ir.Operation) -> Iterator[tuple[ir.Value, Hashable]]:
    """Pairs of a value and what it becomes or comes from: another value, or a place on a stack."""
    if operation.name in (_SET, arrays.ArrayTruncateOp.op_name):
        yield operation.operands[0], operation.result
    elif operation.name in (_PUSH, _POP):
        stack = operation.operands[0].owner.results[0]
        yield from ((x, (stack, i)) for i, x in enumerate(_members(operation)))
    elif operation.name == "scf.if":
        for block in structure.blocks(operation):
            yield from zip(structure.yielded(block), operation.results, strict=True)
    elif operation.name == "scf.while":
        header, body = structure.blocks(operation)
        for senders in (operation.operands, structure.yielded(body)):
            yield from zip(senders, header.arguments, strict=True)
        for receivers in (operation.results, body.arguments):
            yield from zip(structure.yielded(header)[1:], receivers, strict=True)


def _array_layouts(
    operations: Sequence[ir.Operation], word: ir.Type
) -> dict[ir.Value, ArrayLayout]:
    """Arrays that flow into one another share a layout."""
    parents: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]
            key = parent
        return key

    for operation in operations:
        if operation.name == arrays.CreateArrayOp.op_name:
            root(operation.result)
        for value, other in _flows(operation):
            if _is_array(value):
                parents[root(other)] = root(value)
    written, read = defaultdict(list), defaultdict(list)
    for operation in operations:
        if operation.name == _READ:
            read[root(operation.operands[0])].append(operation.result.type)
        elif operation.name == _SET and (item := operation.opview.x) is not None:
            written[root(operation.result)].append(item.type)
    layouts = {x: ArrayLayout(written[x], read[x], word) for x in set(map(root, list(parents)))}
    return {x: layouts[root(x)] for x in list(parents) if isinstance(x, ir.Value)}


def _integer(tensor: ir.Value) -> Scalar:
    return to_index(structured.extract(tensor))


def _as_result(number: Scalar, operation: ir.Operation) -> ir.Value:
    type = operation.result.type
    return structured.from_elements([from_index(to_index(number), type.element_type)], type.shape)


def _place(operation: ir.Operation) -> str:
    return locations.describe(locations.origin(operation))


class _Containers(Converter):
    def __init__(self, layouts: dict[ir.Value, ArrayLayout]) -> None:
        super().__init__()
        self.layouts = layouts

    def is_converted(self, value: ir.Value) -> bool:
        return _is_array(value)

    def carried_types(self, receiver: ir.Value) -> list[ir.Type]:
        return self.layouts[receiver].types

    def send(
        self, values: Sequence[ir.Value], receivers: Sequence[ir.Value], is_only_sender: bool
    ) -> list[list[ir.Value]]:
        return [self.forms[x].parts for x in values]

    def receive(self, receiver: ir.Value, carried: Sequence[ir.Value]) -> Array:
        return self.layouts[receiver].join(carried)

    def operand(self, operation: ir.Operation) -> Array:
        return self.forms[operation.operands[0]]

    def create_stack(self, operation: ir.Operation) -> list[Stack]:
        _, inlet, outlet = operation.results
        users = [*structure.users(inlet), *structure.users(outlet)]
        tuples = (self.flat_types(_members(user)) for user in users)
        return [Stack(tuples, operation.opview.is_balanced)] * 3

    def push(self, operation: ir.Operation) -> None:
        members = _members(operation)
        self.forms[operation.operands[0]].push(self.flat_values(members, members))

    def pop(self, operation: ir.Operation) -> list[Array | ir.Value]:
        members, stack = _members(operation), self.forms[operation.operands[0]]
        return self.unflatten(members, stack.pop(self.flat_types(members), _place(operation)))


_RULES: dict[str, Rule] = {
    stacks.StackCreateOp.op_name: _Containers.create_stack,
    _PUSH: _Containers.push,
    _POP: _Containers.pop,
    stacks.HasElementsOp.op_name: lambda c, op: _as_result(c.operand(op).has_elements(), op),
    arrays.CreateArrayOp.op_name: lambda c, op: c.layouts[op.result].new(),
    arrays.ArrayLengthOp.op_name: lambda c, op: _as_result(c.operand(op).length, op),
    arrays.ArrayHasOp.op_name: lambda c, op: _as_result(
        c.operand(op).has(_integer(op.operands[1])), op
    ),
    _READ: lambda c, op: c.operand(op).read(_integer(op.operands[1]), op.result.type, _place(op)),
    _SET: lambda c, op: c.operand(op).set(_integer(op.operands[1]), op.opview.x),
    arrays.ArrayTruncateOp.op_name: lambda c, op: c.operand(op).truncate(_integer(op.operands[1])),
    NextKeyOp.op_name: lambda c, op: _as_result(
        Scalar(mem.create("next_key", [op.result.type.element_type]).result), op
    ),
}
_Containers.rules = CONTROL_FLOW | _RULES
