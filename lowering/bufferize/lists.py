"""IREE's host lists. They hold integers, buffers of any shape, and other lists."""

from iree.compiler import ir

from pyir.lowering.bufferize.buffers import from_view, is_tensor, to_view, view_type
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create
from pyir.lowering.linalg.indices import from_index, to_index


def list_type() -> ir.Type:
    return ir.Type.parse("!util.list<?>")


def new() -> ir.Value:
    return create("util.list.create", [list_type()], [scalar.index(1).value]).result


def size(items: ir.Value) -> Scalar:
    return Scalar(create("util.list.size", [ir.IndexType.get()], [items]).result)


def resize(items: ir.Value, count: Scalar) -> None:
    create("util.list.resize", [], [items, count.value])


def get(items: ir.Value, position: Scalar, type: ir.Type) -> ir.Value:
    return create("util.list.get", [type], [items, position.value]).result


def put(items: ir.Value, position: Scalar, value: ir.Value) -> None:
    create("util.list.set", [], [items, position.value, value])


def store(items: ir.Value, position: Scalar, value: ir.Value) -> None:
    """`put`, also for a tensor or an integer of any width."""
    if is_tensor(value):
        value = to_view(value)
    elif isinstance(value.type, ir.IntegerType | ir.IndexType):
        value = to_index(Scalar(value)).convert("index_cast", _word()).value
    put(items, position, value)


def load(items: ir.Value, position: Scalar, type: ir.Type) -> ir.Value:
    """The inverse of `store`."""
    if isinstance(type, ir.RankedTensorType):
        return from_view(get(items, position, view_type()), type)
    if isinstance(type, ir.IntegerType | ir.IndexType):
        return from_index(to_index(Scalar(get(items, position, _word()))), type).value
    return get(items, position, type)


def _word() -> ir.Type:
    return ir.IntegerType.get_signless(64)


def null_view() -> ir.Value:
    return create("util.null", [view_type()]).result


def is_null(view: ir.Value) -> Scalar:
    return Scalar(
        create("util.cmp.eq", [ir.IntegerType.get_signless(1)], [view, null_view()]).result
    )
