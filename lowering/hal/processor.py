"""The processor's own state, which MLIR has no ops for."""

from iree.compiler import ir
from iree.compiler.dialects import llvm

from dialects_td import structure
from lowering import scalar
from lowering.hal.device import Device, integer_type
from lowering.indices import from_index, to_index
from lowering.scalar import Scalar

_DEFAULT_MXCSR, _DEFAULT_FPCR = 0x1F80, 0


def _assembly(text: str, constraints: str, result: ir.Type | None, *operands: ir.Value) -> ir.Value:
    """No load, store or call moves across it."""
    constraints += ",~{memory}"
    return llvm.inline_asm(result, operands, text, constraints, has_side_effects=True)


def _float_mode(device: Device) -> ir.Value:
    if device.is_arm:
        return _assembly("mrs $0, fpcr", "=r", integer_type(64))
    word, pointer = integer_type(32), ir.Type.parse("!llvm.ptr")
    place = llvm.alloca(pointer, scalar.constant(1, word).value, word)
    _assembly("stmxcsr ($0)", "r", None, place)
    return llvm.load(word, place)


def _set_float_mode(device: Device, mode: ir.Value) -> None:
    _assembly(*(("msr fpcr, $0", "r") if device.is_arm else ("ldmxcsr $0", "m")), None, mode)


def use_ieee_arithmetic(function: ir.Operation, device: Device) -> None:
    """Make a function keep subnormals and round to nearest, whatever the mode of its thread.

    IREE flushes subnormals on its own threads, and on the caller's for the time of a dispatch.
    """
    (body,) = structure.blocks(function)
    with ir.InsertionPoint.at_block_begin(body):
        outer = _float_mode(device)
        default = _DEFAULT_FPCR if device.is_arm else _DEFAULT_MXCSR
        _set_float_mode(device, scalar.constant(default, outer.type).value)
    with ir.InsertionPoint(structure.terminator(body)):
        _set_float_mode(device, outer)


def exchange_stack(top: Scalar, device: Device) -> Scalar:
    """Set the stack pointer, and return what it was."""
    text = "mov $0, sp\nmov sp, $1" if device.is_arm else "movq %rsp, $0\nmovq $1, %rsp"
    word = integer_type(64)
    return to_index(Scalar(_assembly(text, "=&r,r", word, from_index(top, word).value)))
