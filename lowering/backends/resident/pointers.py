"""Addresses, and functions on them, in the LLVM dialect. A word is an `index` of 8 bytes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir
from iree.compiler.dialects import func, llvm

from pyir.lowering.bufferize.mem import WORD
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Operand, Scalar
from pyir.lowering.core.structured import create

RARELY_RUNS = "pyir.rarely_runs"  # Marks a function whose own speed does not matter.
_DYNAMIC, _LONGEST_CONSTANT_OFFSET = -(2**31), 2**28  # Of `llvm.getelementptr`.


def pointer_type() -> ir.Type:
    return ir.Type.parse("!llvm.ptr")


def _i64(number: Operand) -> ir.Value:
    word = ir.IntegerType.get_signless(64)
    if not isinstance(number, Scalar):
        return scalar.constant(number, word).value
    return from_index(to_index(number), word).value


class Address:
    def __init__(self, value: ir.Value) -> None:
        self.value = value

    @classmethod
    def of(cls, number: Scalar) -> Address:
        return cls(llvm.inttoptr(pointer_type(), _i64(number)))

    @classmethod
    def on_stack(cls, size: int) -> Address:
        byte, alignment = (
            ir.IntegerType.get_signless(8),
            min(1 << (max(size, 8) - 1).bit_length(), 64),
        )
        return cls(llvm.alloca(pointer_type(), _i64(size), byte, alignment=alignment))

    @property
    def number(self) -> Scalar:
        return to_index(Scalar(llvm.ptrtoint(ir.IntegerType.get_signless(64), self.value)))

    def __add__(self, offset: Operand) -> Address:
        if isinstance(offset, int) and offset == 0:
            return self
        is_short = isinstance(offset, int) and abs(offset) < _LONGEST_CONSTANT_OFFSET
        number, byte = offset if is_short else _i64(offset), ir.IntegerType.get_signless(8)
        return Address(self._element(number, byte, self.value.type))

    def _element(self, number: ir.Value | int, element: ir.Type, result: ir.Type) -> ir.Value:
        constant, operands = (number, []) if isinstance(number, int) else (_DYNAMIC, [number])
        indices = ir.DenseI32ArrayAttr.get([constant])
        options = {"rawConstantIndices": indices, "elem_type": ir.TypeAttr.get(element)}
        return create("llvm.getelementptr", [result], [self.value, *operands], **options).result

    def gather(self, numbers: Scalar, mask: Scalar, otherwise: Scalar) -> Scalar:
        """The elements with these numbers, in the lanes of `mask`."""
        wide = numbers.convert("index_cast", ir.IntegerType.get_signless(64))
        pointers = ir.VectorType.get(numbers.type.shape, pointer_type())
        addresses = self._element(wide.value, otherwise.element, pointers)
        return Scalar(
            llvm.intr_masked_gather(otherwise.type, addresses, mask.value, [otherwise.value])
        )

    def word(self, number: Operand) -> Address:
        return self + number * WORD

    def __getitem__(self, number: Operand) -> Scalar:
        return to_index(self.word(number).load(ir.IntegerType.get_signless(64)))

    def __setitem__(self, number: Operand, content: Operand) -> None:
        llvm.store(_i64(content), self.word(number).value, alignment=1)

    def load(self, type: ir.Type) -> Scalar:
        return Scalar(llvm.load(type, self.value, alignment=1))

    def store(self, content: Scalar) -> None:
        llvm.store(content.value, self.value, alignment=1)

    def acquire(self) -> Scalar:
        """Read a word, and then see all that was written before it was released."""
        type, order = ir.IntegerType.get_signless(64), llvm.AtomicOrdering.acquire
        return to_index(Scalar(llvm.load(type, self.value, alignment=WORD, ordering=order)))

    def release(self, content: Operand) -> None:
        llvm.store(_i64(content), self.value, alignment=WORD, ordering=llvm.AtomicOrdering.release)

    def add_atomically(self, step: Operand) -> Scalar:
        """Return what the word held before."""
        old = llvm.atomicrmw(
            llvm.AtomicBinOp.add, self.value, _i64(step), llvm.AtomicOrdering.acq_rel
        )
        return to_index(Scalar(old))

    def as_memref(self, type: ir.Type) -> ir.Value:
        """The elements from here on. Nothing reads the length, so none is given."""
        fields = ir.Type.parse("!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>")
        descriptor = llvm.mlir_zero(fields)
        for position, content in (([0], self.value), ([1], self.value), ([4, 0], _i64(1))):
            descriptor = llvm.insertvalue(descriptor, content, position)
        return create("builtin.unrealized_conversion_cast", [type], [descriptor]).result


def call_address(function: Scalar, *arguments: Operand) -> Scalar:
    """Call a C function that takes and returns 64-bit integers."""
    operands, none = (
        [Address.of(function).value, *map(_i64, arguments)],
        ir.DenseI32ArrayAttr.get([]),
    )
    result = create(
        "llvm.call", [ir.IntegerType.get_signless(64)], operands, [], op_bundle_sizes=none
    )
    return to_index(Scalar(result.result))


def declare(name: str, inputs: Sequence[ir.Type], results: Sequence[ir.Type]) -> ir.Block:
    """Add a function, and return its body."""
    function = func.FuncOp(name, (list(inputs), list(results)), visibility="private")
    return function.add_entry_block()


def never_inline(function: ir.Operation | ir.OpView) -> None:
    """For a function that is slow anyway, or rarely runs. Its copies would only slow LLVM down."""
    function.attributes["llvm.no_inline"] = ir.UnitAttr.get()


def declare_constant(name: str, elements: ir.Attribute) -> None:
    if elements.type.element_type.width == 1:
        elements = structured.bools_as_bytes(elements)
    type = elements.type.element_type
    for extent in reversed(elements.type.shape):
        type = ir.Type.parse(f"!llvm.array<{extent} x {type}>")
    value = elements if elements.type.rank else elements.get_splat_value()
    private = ir.Attribute.parse("#llvm.linkage<private>")
    llvm.GlobalOp(type, name, private, constant=True, value=value, alignment=64)


def call(name: str, *arguments: Address | Operand) -> Scalar:
    """Call a function that returns one word."""
    values = [(x if isinstance(x, Address) else scalar.index(x)).value for x in arguments]
    return Scalar(func.call([ir.IndexType.get()], name, values))


def define(body: Callable[..., Any]) -> ir.OpView:
    """Make a function of `body`, whose parameters are annotated as `Address` or as `Scalar`."""
    kinds = [kind for name, kind in body.__annotations__.items() if name != "return"]
    types = [pointer_type() if kind is Address else ir.IndexType.get() for kind in kinds]
    with ir.InsertionPoint(block := declare(body.__name__, types, [ir.IndexType.get()])):
        result = body(*(kind(x) for kind, x in zip(kinds, block.arguments, strict=True)))
        func.return_([to_index(scalar.index(0 if result is None else result)).value])
    return block.owner


def address_of(function: ir.OpView) -> Scalar:
    reference = func.constant(function.type, function.name.value)
    cast = create("builtin.unrealized_conversion_cast", [pointer_type()], [reference])
    return Address(cast.result).number


def choose(
    condition: Scalar, if_true: Callable[[], Operand], if_false: Callable[[], Operand]
) -> Scalar:
    """The word that one of two branches gives."""

    def word(branch: Callable[[], Operand]) -> Callable[[], list[Scalar]]:
        return lambda: [to_index(scalar.index(branch()))]

    return structured.if_else(condition, word(if_true), word(if_false))[0]
