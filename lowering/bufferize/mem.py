"""The `mem` dialect, which says what a program does with memory.

`lower_containers` builds stacks and arrays from these ops, which work on tensors. A *growable* is a
flat tensor with room to spare. One of `index` elements is the host's, and its new elements are 0.

    growable(0) -> g                  An empty one.
    reserve(g, count) -> g            With at least so many elements.
    write(g, start, x) -> g           With the elements of x, or the word x, from `start` on.
    read(g, start, extents) -> x      A view of the elements from `start` on.
    read_word(g, position) -> word
    stack() -> s                      If it is `balanced`, no push overwrites a view still in use.
    push(s, members)                  Tensors and words.
    has_elements(s) -> i1             It comes before the pops that undo a push.
    pop(s, extents) -> x              A view of the last member, which is a tensor.
    pop_word(s) -> index
    next_key() -> i64                 Advances the counter of the random ops.

`bufferize` then replaces each tensor by a `!mem.buffer`, or `!mem.words` if it is the host's. A
*slot* is a named place that owns one block of memory, and may keep it for its next use. A global is
a slot that outlasts the call. Sizes and offsets are in bytes.

    alloc(extents) {slot, unit} -> b  The slot's block, with `unit` times the extents' product.
                                      A `scratch` buffer neither moves nor grows.
    local() {size} -> b               A small buffer in the function's frame.
    constant() {value} -> b
    grow(b, old, new) {slot} -> b     Keeps the old contents.
    move(b) {from, to}                The block changes its slot.
    lend(b) {to}                      The slot refers to an argument that the caller keeps.
    slot() {slot} -> b                The block that is in the slot.
    free(b) {slot}                    Nothing reads the block any more.
    view(b, offset, size) -> b        For reading.
    copy(source, target, offset, size)
    load(b, offset) -> integer
    store(b, offset, integer)
    dispatch(workgroups, operations, arguments) {kernel}    It writes to its last argument.
    push(s, members)                  Each buffer is followed by its size.
    pop(s, size) -> b
    commit()                          From here on, a stop would leave parameters half changed.
    print(b, extents) {type}
    host_call(condition, tensors) {call} -> i1              Each is a buffer and its whole shape.
    from_tensor(x) -> b, extents      An argument of the function.
    to_tensor(b, extents) {slot} -> x A result.

Extents are those that a type leaves open. No buffer crosses the edge of a region.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from iree.compiler import ir

from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

TOO_MANY_BYTES = 1 << 60
WORD = 8

# The bindings look for a dialect's module at every access to one of its ops, until they find one.
for _name in ("iree.compiler.dialects.mem", "iree.compiler.dialects.pyir"):
    sys.modules.setdefault(_name, ModuleType(_name))


@dataclass(frozen=True)
class Memory:
    """What `bufferize` must know of a back end."""

    # A tensor of static shape up to this size is a local, and needs no slot.
    largest_local: int | None
    # Whether a push keeps a reference to each buffer, and not its bytes.
    pushes_references: bool
    # Whether the arguments of `@prepare` outlive its call.
    keeps_weights: bool


def create(
    name: str, results: Sequence[ir.Type], *operands: ir.Value | Scalar | int, **attributes: Any
) -> ir.Operation:
    """Make the op `mem.<name>`. An attribute that is `False` is left out."""
    values = [x if isinstance(x, ir.Value) else scalar.index(x).value for x in operands]
    given = {key: _attribute(x) for key, x in attributes.items() if x is not False}
    return ir.Operation.create(f"mem.{name}", list(results), values, given).operation


def _attribute(content: Any) -> ir.Attribute:
    match content:
        case True:
            return ir.UnitAttr.get()
        case int():
            return ir.IntegerAttr.get(ir.IndexType.get(), content)
        case str():
            return ir.StringAttr.get(content)
        case ir.Type():
            return ir.TypeAttr.get(content)
    return content


def attribute(operation: ir.Operation, name: str) -> Any:
    return operation.attributes[name].value


def buffer_type(tensor: ir.Type) -> ir.Type:
    return ir.OpaqueType.get("mem", "words" if is_on_host(tensor) else "buffer")


def is_on_host(tensor: ir.Type) -> bool:
    return isinstance(tensor.element_type, ir.IndexType)


def holds_words(buffer: ir.Value) -> bool:
    return buffer.type.data == "words"


def stored_integer(element: ir.Type) -> ir.Type:
    """The type in which an integer is loaded and stored. A bool takes a byte."""
    width = 64 if isinstance(element, ir.IndexType) else max(element.width, 8)
    return ir.IntegerType.get_signless(width)


def shape_of(tensor: ir.Type, extents: Sequence[ir.Value]) -> list[int | Scalar]:
    """The whole shape, given the extents that the type leaves open."""
    remaining = iter(extents)
    return [n if n >= 0 else Scalar(next(remaining)) for n in tensor.shape]


def open_extents(tensor: ir.Type, shape: Sequence[int | Scalar]) -> list[int | Scalar]:
    """The inverse of `shape_of`."""
    return [size for size, n in zip(shape, tensor.shape, strict=True) if n < 0]


def product(factors: Sequence[int | Scalar], unit: int = 1) -> int | Scalar:
    """For the extents of a tensor that exists, so that it cannot overflow."""
    found: Scalar | None = None
    for factor in factors:
        if isinstance(factor, int):
            unit *= factor
        else:
            found = factor if found is None else found * factor
    return unit if found is None else found if unit == 1 else found * unit


def pushed_members(push: ir.Operation) -> list[tuple[ir.Value, Scalar | None]]:
    """Each member of a push on buffers, with its size unless it is a word."""
    operands = iter(list(push.operands)[1:])
    return [
        (x, None if isinstance(x.type, ir.IndexType) else Scalar(next(operands))) for x in operands
    ]
