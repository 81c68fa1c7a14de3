"""IREE's host lists. They hold integers, buffers and other lists."""

from iree.compiler import ir

from pyir.lowering.core import scalar
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Operand, Scalar
from pyir.lowering.core.structured import create


def list_type(item: str = "?") -> ir.Type:
    """The new items of a list of `i64` are 0."""
    return ir.Type.parse(f"!util.list<{item}>")


def new(item: str = "?") -> ir.Value:
    return create("util.list.create", [list_type(item)], [scalar.index(1).value]).result


def size(items: ir.Value) -> Scalar:
    return Scalar(create("util.list.size", [ir.IndexType.get()], [items]).result)


def resize(items: ir.Value, count: Operand) -> None:
    create("util.list.resize", [], [items, scalar.index(count).value])


def store(items: ir.Value, position: Operand, value: ir.Value) -> None:
    if _is_integer(value.type):
        value = from_index(to_index(Scalar(value)), _word()).value
    create("util.list.set", [], [items, scalar.index(position).value, value])


def load(items: ir.Value, position: Operand, type: ir.Type) -> ir.Value:
    stored = _word() if _is_integer(type) else type
    value = create("util.list.get", [stored], [items, scalar.index(position).value]).result
    return value if stored == type else from_index(to_index(Scalar(value)), type).value


def pop(items: ir.Value, type: ir.Type) -> ir.Value:
    value = load(items, last := size(items) - 1, type)
    resize(items, last)
    return value


def _is_integer(type: ir.Type) -> bool:
    return isinstance(type, ir.IntegerType | ir.IndexType)


def _word() -> ir.Type:
    return ir.IntegerType.get_signless(64)
