"""The processor's own state, which MLIR has no ops for."""

from iree.compiler import ir
from iree.compiler.dialects import llvm

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import Device, integer_type
from pyir.lowering.core import scalar
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar

_DEFAULT_MXCSR, _DEFAULT_FPCR = 0x1F80, 0

# A call on another stack, and the registers that it may change, the result's first.
_X86_CALL = (
    "movq %rsp, %rsi; movq $1, %rsp; pushq %rsi; pushq %rsi;"
    "movq $3, %rdi; vzeroupper; callq *$2; popq %rsp",
    [
        *("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "flags"),
        *(f"xmm{i}" for i in range(32)),
        *(f"k{i}" for i in range(8)),
    ],
)
_ARM_CALL = (
    "mov x1, sp; mov sp, $1; str x1, [sp, #-16]!; mov x0, $3; blr $2; ldr x1, [sp]; mov sp, x1",
    [*(f"x{i}" for i in range(19)), "lr", "cc", *(f"v{i}" for i in range(32))],
)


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


def call_on_stack(top: Scalar, function: Scalar, argument: Scalar, device: Device) -> Scalar:
    """Give `function(argument, the present stack pointer)`, which runs on the stack below `top`.

    It is one statement, since LLVM may use its frame between any two.
    """
    steps, (result, *scratch) = _ARM_CALL if device.is_arm else _X86_CALL
    constraints = ",".join([f"=&{{{result}}},r,r,r", *(f"~{{{name}}}" for name in scratch)])
    word = integer_type(64)
    operands = (from_index(x, word).value for x in (top, function, argument))
    return to_index(Scalar(_assembly(steps.replace(";", "\n"), constraints, word, *operands)))
