"""The `mem` ops on tensors, as ops of the `tensor` dialect.

A growable is a flat tensor that doubles when it is full. A stack has one for each element type,
with the count of the elements in use. Those, and the random counter, are *variables*: they pass
through the loops and the branches that use them.
"""

from collections.abc import Hashable, Iterator, Sequence

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.lowering.bufferize import mem
from pyir.lowering.bufferize.containers import lower_containers
from pyir.lowering.bufferize.converter import Converter, Rule
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import Size, create
from pyir.lowering.linalg.conversion import simplify

RANDOM_COUNTER = "pyir.random_counter"

_FIRST_CAPACITY = 64  # Never 0: IREE mishandles a loop that grows an empty tensor.


def use_growable_tensors(module: ir.Module) -> None:
    """Replace the stacks, the arrays and the random counter of a program in linalg."""
    lower_containers(module, _word())
    body = function.body_of(module)
    names = {op.name for op in structured.host_operations(body)}
    if names.isdisjoint(_RULES.keys() - {"scf.if", "scf.while"}):
        return
    converter, type = _Growables(), structured.tensor_of([], _word())
    named = {"parameter_name": RANDOM_COUNTER}
    if "mem.next_key" in names:
        with ir.InsertionPoint.at_block_begin(body):
            counter = structured.extract(ParameterOp.create({}, named, [type]).result)
        converter.variables[RANDOM_COUNTER] = counter.value
    converter.convert(body)
    if "mem.next_key" in names:
        with ir.InsertionPoint(structure.terminator(body)):
            last = structured.from_elements([Scalar(converter.variables[RANDOM_COUNTER])], [])
            SetParameterOp.create({"value": last}, named, [])
    simplify(module)


def _word() -> ir.Type:
    """IREE takes no tensor of `index`."""
    return ir.IntegerType.get_signless(64)


def _size(size: int | Scalar) -> Size:
    return size if isinstance(size, int) else size.value


def _count(x: ir.Value) -> int | Scalar:
    return mem.product([n if isinstance(n, int) else Scalar(n) for n in structured.sizes_of(x)])


def _new(element: ir.Type) -> ir.Value:
    zeros = structured.filled([_FIRST_CAPACITY], scalar.constant(0, element))
    return structured.cast(zeros, ir.RankedTensorType.get([structured.DYNAMIC], element))


def _reserve(flat: ir.Value, count: Scalar) -> ir.Value:
    def padded() -> list[Scalar]:
        low, high = map(structured.static_attribute, ([0], [count.value]))
        sides = {"static_low": low, "static_high": high}
        pad = create("tensor.pad", [flat.type], [flat], [], [count.value], regions=1, **sides)
        with structured.region(pad, ir.IndexType.get()):
            create("tensor.yield", [], [scalar.constant(0, flat.type.element_type).value])
        return [Scalar(pad.result)]

    return structured.if_else(count > _count(flat), padded, lambda: [Scalar(flat)])[0].value


def _reshape(x: ir.Value, sizes: Sequence[Size]) -> ir.Value:
    """Flatten x, or give a flat x a static shape."""
    low, high = sorted((x.type.rank, len(sizes)))
    if low == high:
        return x
    type = structured.tensor_of(sizes, x.type.element_type)
    groups = ir.Attribute.parse(str([list(range(high))] if low else []))
    if len(sizes) == low:
        return create("tensor.collapse_shape", [type], [x], reassociation=groups).result
    shape = structured.static_attribute(sizes)
    return create(
        "tensor.expand_shape", [type], [x], reassociation=groups, static_output_shape=shape
    ).result


def _as_tensor(x: ir.Value) -> ir.Value:
    if isinstance(x.type, ir.RankedTensorType):
        return x
    return structured.from_elements([Scalar(x) if x.type == _word() else _to_word(Scalar(x))], [1])


def _to_word(number: Scalar) -> Scalar:
    return from_index(number, _word())


def _write(flat: ir.Value, start: Scalar, x: ir.Value) -> ir.Value:
    sizes = [_size(_count(x))]
    return structured.insert_slice(_reshape(x, sizes), flat, [start.value], sizes, [1])


def _read(flat: ir.Value, start: Scalar, shape: Sequence[int | Scalar]) -> ir.Value:
    sizes = list(map(_size, shape))
    if isinstance(count := mem.product(shape), int):
        return _reshape(structured.extract_slice(flat, [start.value], [count], [1]), sizes)

    def gather() -> Scalar:
        """IREE finds no count of workgroups for the copy of one dynamic slice into another."""
        offset = scalar.index(0)
        for axis, extent in enumerate(shape):
            offset = offset * extent + structured.loop_index(axis)
        return structured.extract(flat, [start + offset])

    return structured.generic([], structured.empty(sizes, flat.type.element_type), gather)


def _read_word(flat: ir.Value, position: Scalar) -> Scalar:
    """IREE may read before the branch or the check that guards this."""
    inside = scalar.maximum(scalar.minimum(position, _count(flat) - 1), 0)
    return structured.extract(flat, [inside])


def _result_shape(op: ir.Operation, first_extent: int) -> list[int | Scalar]:
    return mem.shape_of(op.result.type, list(op.operands)[first_extent:])


def _elements_on(stack: ir.Value) -> list[ir.Type]:
    def members(user: ir.Operation) -> Iterator[ir.Value]:
        if user.name != "mem.has_elements":
            yield from [*user.operands, *user.results][1:]

    types = (x.type for user in structure.users(stack) for x in members(user))
    found = (x.element_type if isinstance(x, ir.RankedTensorType) else _word() for x in types)
    return list(dict.fromkeys(found))


class _Growables(Converter):
    """The variables of a stack have the keys (stack, element type, "items" or "count")."""

    def __init__(self) -> None:
        super().__init__()
        self.variables: dict[Hashable, ir.Value] = {}
        self.elements: dict[ir.Value, list[ir.Type]] = {}

    def control_flow(self, op: ir.Operation) -> list[ir.Value]:
        blocks, is_loop = structure.blocks(op), op.name == "scf.while"
        inner = [x for block in blocks for x in structured.host_operations(block)]
        stacks = {x.operands[0] for x in inner if x.operands} & self.elements.keys()
        draws = any(x.name == "mem.next_key" for x in inner)
        before = dict(self.variables)
        keys = [k for k in before if (k[0] in stacks if isinstance(k, tuple) else draws)]
        inits = [before[key] for key in keys]
        types = [x.type for x in (*op.results, *inits)]
        new = create(op.name, types, [*op.operands, *inits] if is_loop else op.operands, regions=2)
        for block, region in zip(blocks, new.regions, strict=False):
            block.append_to(region)
        if len(blocks) == 1:
            with ir.InsertionPoint(new.regions[1].blocks.append()):
                create("scf.yield", [])
        for block in structure.blocks(new):
            self.variables = dict(before)
            if is_loop:
                self.variables |= {k: block.add_argument(before[k].type, op.location) for k in keys}
            self.convert(block)
            last = structure.terminator(block)
            structure.recreate(last, [*last.operands, *(self.variables[key] for key in keys)])
        results = list(new.results)
        self.variables = before | dict(zip(keys, results[len(op.results) :], strict=True))
        return results[: len(op.results)]

    def stack(self, op: ir.Operation) -> None:
        self.elements[op.result] = _elements_on(op.result)
        for element in self.elements[op.result]:
            self._set(op.result, element, _new(element), scalar.index(0))

    def _get(self, stack: ir.Value, element: ir.Type) -> tuple[ir.Value, Scalar]:
        items, count = (self.variables[stack, element, part] for part in ("items", "count"))
        return items, to_index(Scalar(count))

    def _set(self, stack: ir.Value, element: ir.Type, items: ir.Value, count: Scalar) -> None:
        self.variables[stack, element, "items"] = items
        self.variables[stack, element, "count"] = _to_word(count).value

    def push(self, op: ir.Operation) -> None:
        stack, *members = op.operands
        for x in map(_as_tensor, members):
            items, start = self._get(stack, x.type.element_type)
            end = start + _count(x)
            self._set(stack, x.type.element_type, _write(_reserve(items, end), start, x), end)

    def _drop(self, stack: ir.Value, type: ir.Type, count: int | Scalar) -> tuple[ir.Value, Scalar]:
        items, end = self._get(stack, type)
        self._set(stack, type, items, start := end - count)
        return items, start

    def pop(self, op: ir.Operation) -> ir.Value:
        shape, element = _result_shape(op, 1), op.result.type.element_type
        return _read(*self._drop(op.operands[0], element, mem.product(shape)), shape)

    def pop_word(self, op: ir.Operation) -> ir.Value:
        return to_index(_read_word(*self._drop(op.operands[0], _word(), 1))).value

    def has_elements(self, op: ir.Operation) -> ir.Value:
        stack = op.operands[0]
        counts = (self._get(stack, element)[1] for element in self.elements[stack])
        return (sum(counts, scalar.index(0)) > 0).value

    def next_key(self, op: ir.Operation) -> ir.Value:
        key = self.variables[RANDOM_COUNTER]
        self.variables[RANDOM_COUNTER] = (Scalar(key) + 1).value
        return key


_RULES: dict[str, Rule] = {
    "scf.if": _Growables.control_flow,
    "scf.while": _Growables.control_flow,
    "mem.growable": lambda c, op: _new(op.result.type.element_type),
    "mem.reserve": lambda c, op: _reserve(op.operands[0], Scalar(op.operands[1])),
    "mem.write": lambda c, op: _write(
        op.operands[0], Scalar(op.operands[1]), _as_tensor(op.operands[2])
    ),
    "mem.read": lambda c, op: _read(op.operands[0], Scalar(op.operands[1]), _result_shape(op, 2)),
    "mem.read_word": lambda c, op: _read_word(op.operands[0], Scalar(op.operands[1])).value,
    "mem.stack": _Growables.stack,
    "mem.push": _Growables.push,
    "mem.pop": _Growables.pop,
    "mem.pop_word": _Growables.pop_word,
    "mem.has_elements": _Growables.has_elements,
    "mem.next_key": _Growables.next_key,
}
_Growables.rules = _RULES
