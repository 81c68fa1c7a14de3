"""Small builders for the ops of `tensor`, `linalg` and `scf`, on plain MLIR values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np
from iree.compiler import ir
from iree.compiler.dialects import linalg, scf, tensor

from pyir.dialects_td.core import structure
from pyir.lowering.core import scalar
from pyir.lowering.core.indices import to_index
from pyir.lowering.core.scalar import Scalar

Size: TypeAlias = int | ir.Value
# For each axis of an operand: a loop, a weighted sum of loops, or `None` for position 0.
Access: TypeAlias = Sequence[int | dict[int, int] | None]
# Text, or its parts: text and integers.
Message: TypeAlias = str | Sequence[str | int | Scalar]

CHECK = "pyir.check"  # A `cf.assert` whose message has numbers, which are its further operands.
# The `library_call` of the generic for a convolution in groups of a few channels.
NARROW_GROUPS = "narrow_groups_conv"
RESHAPES = ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape")
VIEWS = ("flow.tensor.reshape", "tensor.cast")  # What is left of those after scheduling.
DYNAMIC = ir.ShapedType.get_dynamic_size()


def create(
    name: str, types: Sequence[ir.Type], *groups: Sequence[ir.Value], **attributes: Any
) -> Any:
    """Make an op. Several groups of operands are its segments."""
    if len(groups) > 1:
        attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get(list(map(len, groups)))
    regions = attributes.pop("regions", 0)
    operands = [value for group in groups for value in group]
    return ir.Operation.create(name, list(types), operands, attributes, regions=regions).operation


def dynamic(sizes: Sequence[Size]) -> list[ir.Value]:
    return [size for size in sizes if not isinstance(size, int)]


def static(sizes: Sequence[Size]) -> list[int]:
    return [size if isinstance(size, int) else DYNAMIC for size in sizes]


def static_attribute(sizes: Sequence[Size]) -> ir.Attribute:
    return ir.DenseI64ArrayAttr.get(static(sizes))


def index_value(size: Size) -> ir.Value:
    return scalar.index(size).value if isinstance(size, int) else size


def tensor_of(sizes: Sequence[Size], element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(static(sizes), element)


def is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def item_size(type: ir.Type) -> int:
    """The bytes of one element of a tensor. A bool takes a byte."""
    return 8 if isinstance(element := type.element_type, ir.IndexType) else -(-element.width // 8)


def sizes_of(value: ir.Value) -> list[Size]:
    shape = enumerate(value.type.shape)
    return [n if n >= 0 else tensor.dim(value, index_value(axis)) for axis, n in shape]


def empty(sizes: Sequence[Size], element: ir.Type) -> ir.Value:
    return create("tensor.empty", [tensor_of(sizes, element)], dynamic(sizes)).result


def named(name: str, inputs: Sequence[ir.Value], init: ir.Value, **attributes: Any) -> ir.Value:
    operation = create(f"linalg.{name}", [init.type], inputs, [init], regions=1, **attributes)
    linalg.fill_builtin_region(operation)
    return operation.result


def filled(sizes: Sequence[Size], value: Scalar) -> ir.Value:
    return named("fill", [value.value], empty(sizes, value.type))


def dense_constant(array: np.ndarray, type: ir.Type) -> ir.Value:
    if array.dtype == np.bool_:
        attribute = ir.DenseElementsAttr.get([ir.BoolAttr.get(bool(x)) for x in array.flat], type)
    else:
        bits = np.ascontiguousarray(array).view(f"i{array.dtype.itemsize}")
        attribute = ir.DenseElementsAttr.get(bits, type=type)
    return create("arith.constant", [type], value=attribute).result


def cast(value: ir.Value, type: ir.Type) -> ir.Value:
    return value if value.type == type else tensor.cast(type, value)


def from_elements(elements: Sequence[Scalar], shape: Sequence[int]) -> ir.Value:
    return tensor.from_elements(tensor_of(shape, elements[0].type), [x.value for x in elements])


def extract(source: ir.Value, position: Sequence[scalar.Operand] | None = None) -> Scalar:
    """The element at `position`, or the first."""
    position = [0] * source.type.rank if position is None else position
    return Scalar(tensor.extract(source, [scalar.index(i).value for i in position]))


def _window(starts: Sequence[Size], sizes: Sequence[Size], steps: Sequence[Size]) -> Any:
    names = ("static_offsets", "static_sizes", "static_strides")
    lists = (starts, sizes, steps)
    return list(map(dynamic, lists)), dict(zip(names, map(static_attribute, lists), strict=True))


def extract_slice(source: ir.Value, *window: Sequence[Size]) -> ir.Value:
    """`window` is the starts, the sizes and the steps."""
    groups, attributes = _window(*window)
    type = tensor_of(window[1], source.type.element_type)
    return create("tensor.extract_slice", [type], [source], *groups, **attributes).result


def insert_slice(part: ir.Value, target: ir.Value, *window: Sequence[Size]) -> ir.Value:
    groups, attributes = _window(*window)
    return create(
        "tensor.insert_slice", [target.type], [part], [target], *groups, **attributes
    ).result


def indexing_maps(loops: int, accesses: Sequence[Access]) -> ir.Attribute:
    def frozen(entry: Any) -> Any:
        return tuple(entry.items()) if isinstance(entry, dict) else entry

    return ir.ArrayAttr.get([_indexing_map(loops, *map(frozen, access)) for access in accesses])


@lru_cache(256)
def _indexing_map(loops: int, *entries: Any) -> ir.Attribute:
    def expression(entry: Any) -> ir.AffineExpr:
        if isinstance(entry, ir.AffineExpr):
            return entry
        weights = [(entry, 1)] if isinstance(entry, int) else entry or []
        terms = (ir.AffineDimExpr.get(loop) * weight for loop, weight in weights)
        return sum(terms, ir.AffineConstantExpr.get(0))

    return ir.AffineMapAttr.get(ir.AffineMap.get(loops, 0, list(map(expression, entries))))


@cache
def _iterator_types(*are_parallel: bool) -> ir.Attribute:
    kinds = ("parallel" if is_parallel else "reduction" for is_parallel in are_parallel)
    return ir.ArrayAttr.get([ir.Attribute.parse(f"#linalg.iterator_type<{k}>") for k in kinds])


def generic(
    inputs: Sequence[tuple[ir.Value, Access]],
    init: ir.Value,
    body: Callable[..., Scalar],
    loops: int | None = None,
    kept: Sequence[int] | None = None,
    **attributes: ir.Attribute,
) -> ir.Value:
    """A `linalg.generic`. If `kept` names the result's loops, the others reduce into `init`, and
    `body` takes the running value last.
    """
    loops = init.type.rank if loops is None else loops
    parallel = range(loops) if kept is None else kept
    values = [value for value, _ in inputs]
    operation = create(
        "linalg.generic",
        [init.type],
        values,
        [init],
        regions=1,
        indexing_maps=indexing_maps(loops, [*(access for _, access in inputs), parallel]),
        iterator_types=_iterator_types(*(loop in parallel for loop in range(loops))),
        **attributes,
    )
    block = operation.regions[0].blocks.append(*(x.type.element_type for x in [*values, init]))
    with ir.InsertionPoint(block):
        arguments = [Scalar(argument) for argument in block.arguments]
        result = body(*arguments[: len(values) + (kept is not None)])
        create("linalg.yield", [], [result.value])
    return operation.result


def loop_index(loop: int) -> Scalar:
    return Scalar(linalg.IndexOp(loop).result)


def if_else(
    condition: Scalar,
    if_true: Callable[[], Sequence[Scalar]],
    if_false: Callable[[], Sequence[Scalar]],
) -> list[Scalar]:
    operation = create("scf.if", [], [condition.value], regions=2)
    for region, branch in zip(operation.regions, (if_true, if_false), strict=True):
        with ir.InsertionPoint(region.blocks.append()):
            results = [x.value for x in branch()]
            scf.yield_(results)
    typed = structure.recreate(operation, operation.operands, added=[x.type for x in results])
    return [Scalar(result) for result in typed.results]


def when(condition: Scalar, action: Callable[[], object]) -> None:
    def branch() -> list[Scalar]:
        action()
        return []

    if_else(condition, branch, list)


def repeat(step: Callable[..., Sequence[Scalar]], *inits: Scalar) -> list[Scalar]:
    """Call `step(*carries)`, which gives whether to go on and then the next carries."""
    types = [x.type for x in inits]
    operation = create("scf.while", types, [x.value for x in inits], regions=2)
    with region(operation, *types) as header:
        goes_on, *following = step(*map(Scalar, header.block.arguments))
        scf.condition(goes_on.value, [x.value for x in following])
    with ir.InsertionPoint(body := operation.regions[1].blocks.append(*types)):
        scf.yield_(list(body.arguments))
    return [Scalar(result) for result in operation.results]


def each(
    start: scalar.Operand, end: scalar.Operand, action: Callable[[Scalar], object], step: int = 1
) -> None:
    for counter in scf.for_(*(scalar.index(n).value for n in (start, end, step))):
        action(Scalar(counter))
        scf.yield_([])


def check(condition: Scalar, message: Message) -> None:
    """End the call with `message`, unless `condition` holds."""
    texts, numbers = split_message(message)
    if numbers:
        around = ir.ArrayAttr.get(list(map(ir.StringAttr.get, texts)))
        create(CHECK, [], [x.value for x in (condition, *numbers)], texts=around)
    else:
        create("cf.assert", [], [condition.value], msg=ir.StringAttr.get(*texts))


def split_message(message: Message) -> tuple[list[str], list[Scalar]]:
    """The numbers that only a call knows, and the texts before, between and after them."""
    texts, numbers = [""], []
    for part in [message] if isinstance(message, str) else message:
        if (known := constant_of(part.value) if isinstance(part, Scalar) else part) is not None:
            texts[-1] += str(known)
        elif isinstance(part, Scalar):
            texts.append("")
            numbers.append(to_index(part))
    return texts, numbers


def host_operations(block: ir.Block) -> list[ir.Operation]:
    """The ops of a function at any depth of control flow, but not in the bodies of kernels."""
    found = []
    for operation in structure.operations(block):
        found.append(operation)
        if operation.name.startswith("scf."):
            found += (op for inner in structure.blocks(operation) for op in host_operations(inner))
    return found


def ancestors(operation: ir.Operation, block: ir.Block) -> list[ir.Operation]:
    """The op, and those around it up to the one in `block`."""
    found = [operation]
    while found[-1].block != block:
        found.append(found[-1].parent.operation)
    return found


def constant_of(value: ir.Value) -> Any:
    """The number that a scalar or a splat holds, if it is a constant."""
    source = structure.producer(value)
    if source is None or source.name != "arith.constant":
        return None
    attribute = source.attributes["value"]
    if isinstance(attribute, ir.DenseElementsAttr):
        return attribute.get_splat_value().value if attribute.is_splat else None
    return attribute.value


def bools_as_bytes(elements: ir.Attribute) -> ir.Attribute:
    return ir.DenseElementsAttr.get(np.array([elements[i] for i in range(len(elements))], np.int8))


def region(operation: ir.Operation, *arguments: ir.Type) -> ir.InsertionPoint:
    """Give the op's first region a block, to build in."""
    return ir.InsertionPoint(operation.regions[0].blocks.append(*arguments))


def declare_global(name: str, type: ir.Type, is_mutable: bool = True) -> None:
    """An integer starts as 0. IREE would otherwise let it start as any constant that is stored."""
    start = (
        {"initial_value": ir.IntegerAttr.get(type, 0)} if isinstance(type, ir.IntegerType) else {}
    )
    create(
        "util.global",
        [],
        sym_name=ir.StringAttr.get(name),
        sym_visibility=ir.StringAttr.get("private"),
        type=ir.TypeAttr.get(type),
        **{"is_mutable": ir.UnitAttr.get()} if is_mutable else {},
        **start,
    )


def store_global(name: str, value: ir.Value) -> ir.Operation:
    return create("util.global.store", [], [value], **{"global": ir.FlatSymbolRefAttr.get(name)})


def load_global(name: str, type: ir.Type) -> ir.Value:
    return create("util.global.load", [type], **{"global": ir.FlatSymbolRefAttr.get(name)}).result


@contextmanager
def initializer() -> Iterator[None]:
    """Build code that runs when the module is loaded."""
    type = ir.TypeAttr.get(ir.FunctionType.get([], []))
    with region(create("util.initializer", [], regions=1, function_type=type)):
        yield
        create("util.return", [])


def intrinsic(name: str, results: Sequence[ir.Type], *arguments: ir.Value) -> ir.Operation:
    options = {"intrin": ir.StringAttr.get(name), "op_bundle_sizes": ir.DenseI32ArrayAttr.get([])}
    return create("llvm.call_intrinsic", results, arguments, [], **options)


def is_argument(value: ir.Value) -> bool:
    """Whether the value is an argument of its block, in any shape."""
    source = structure.producer(value)
    return source is None or (source.name in VIEWS and is_argument(source.operands[0]))
