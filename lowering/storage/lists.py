"""IREE's host lists. They hold integers, buffers of any shape, and other lists."""

from iree.compiler import ir

from lowering import scalar, structured
from lowering.scalar import Scalar
from lowering.storage.buffers import view_type
from lowering.structured import create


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


def null_view() -> ir.Value:
    return create("util.null", [view_type()]).result


def is_null(view: ir.Value) -> Scalar:
    return Scalar(create("util.cmp.eq", [ir.IntegerType.get_signless(1)], [view, null_view()]).result)
