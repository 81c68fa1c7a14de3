"""Every pass by name, and the order in which a compile runs them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.compiler import iree_compile
from pyir.dialects_td.core import structure, verifier
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import External
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.registry import DECLARATIONS
from pyir.dialects_td.ops.containers.arrays import ArrayAddOp
from pyir.dialects_td.primitives.convolution import NarrowGroupsConvOp
from pyir.errors import ProgramError
from pyir.lowering.backends.hosted import link_library, lower_to_hal
from pyir.lowering.backends.resident import lower_to_native, obstacle
from pyir.lowering.codegen.cpu.machine import Processor
from pyir.lowering.codegen.gpu.machine import Gpu
from pyir.lowering.codegen.schedule import schedule
from pyir.lowering.linalg.conversion import lower_to_linalg
from pyir.lowering.math.elementary import expand_math
from pyir.lowering.weights.prepare import split_prepare
from pyir.program import Program
from pyir.runtime.targets import TARGETS, Target, host_processor
from pyir.transforms.autodiff import differentiate
from pyir.transforms.cleanup import canonicalize, merge_equal_ops
from pyir.transforms.dead_code import remove_dead_code
from pyir.transforms.decompose import decompose
from pyir.transforms.hoisting import hoist_invariants
from pyir.transforms.layout import sink_transposes
from pyir.transforms.long_loops import split_long_loops
from pyir.transforms.long_sums import compensate_long_sums
from pyir.transforms.narrow_products import sum_narrow_products
from pyir.transforms.outer_products import batch_outer_products
from pyir.transforms.places import assign_place
from pyir.transforms.ssa import to_ssa
from pyir.transforms.wide_sums import widen_sums

Pass = Callable[[ir.Module], None]


def infer_shapes(module: ir.Module) -> None:
    """Make every type as static as shape inference can prove."""
    to_ssa(module)
    analyse(module, IRBuilder())


def to_linalg(module: ir.Module, target: Target | None = None) -> None:
    """Decompose, optimise and lower to linalg and scf, with abstract stacks and weights."""
    is_gpu = target is not None and target.is_gpu
    decompose(module, (ArrayAddOp,) if is_gpu else (ArrayAddOp, NarrowGroupsConvOp))
    for step in (canonicalize, sink_transposes, partial(widen_sums, scatters=False)):
        step(module)
    for step in (sum_narrow_products, hoist_invariants, batch_outer_products, compensate_long_sums):
        step(module)
    if is_gpu:
        split_long_loops(module)
    lower_to_linalg(module)


def schedule_kernels(module: ir.Module, target: Target | None = None) -> None:
    """Fuse linalg ops, and generate a kernel for each group."""
    target = target or _default_target()
    processor = Processor(target.vector_bytes, target.vector_registers, target.precision == "bf16")
    schedule(module, Gpu() if target.is_gpu else processor)


def to_hal(module: ir.Module) -> None:
    """Give the hosted form: commands for IREE's runtime, on buffers and lists."""
    lower_to_hal(module, iree_compile.device_for(_default_target()))


def to_native(module: ir.Module) -> None:
    """Give the resident form: the whole program as one dispatch."""
    source, device = Program(module).copy().module, iree_compile.device_for(_default_target())
    if reason := obstacle(source):
        raise Unsupported(f"the program cannot be resident: {reason}")
    for operation in structure.operations(module.body):
        operation.erase()
    link_library(module, device)
    lower_to_native(source, module, device)


def _default_target() -> Target:
    return host_processor() or TARGETS["avx2"]


# These keep a program in `pd` ops, and run in any order.
TRANSFORMS: dict[str, Pass] = {
    "to-ssa": to_ssa,
    "infer-shapes": infer_shapes,
    "assign-place": assign_place,
    "vjp": differentiate,
    "decompose": decompose,
    "canonicalize": canonicalize,
    "cse": merge_equal_ops,
    "dce": remove_dead_code,
    "sink-transposes": sink_transposes,
    "widen-sums": widen_sums,
    "sum-narrow-products": sum_narrow_products,
    "hoist-invariants": hoist_invariants,
    "batch-outer-products": batch_outer_products,
    "compensate-long-sums": compensate_long_sums,
    "split-long-loops": split_long_loops,
}
# Passes of the same kind that users have registered.
PLUGINS: dict[str, Pass] = {}
# Each of these needs the ones before it, but the last two exclude each other.
STAGES: dict[str, Pass] = {
    "lower": to_linalg,
    "expand-math": expand_math,
    "schedule": schedule_kernels,
    "split-prepare": split_prepare,
    "to-native": to_native,
    "to-hal": to_hal,
}
_ENDINGS = ("to-native", "to-hal")


def fingerprint(program: Program) -> bytes:
    """Stands for what a program computes, given pyir's source. A user's ops count by their code."""
    lowered = run_passes(program, "lower").bytecode() if is_extended(program) else b""
    return program.bytecode() + lowered


def is_extended(program: Program) -> bool:
    """Whether the program has ops that a user declared."""
    known = (DECLARATIONS[name] for name in program.op_counts() if name in DECLARATIONS)
    return any(External in op.traits for op in known)


def run_passes(
    program: Program, *passes: str | Pass, after: Callable[[str, Program], object] | None = None
) -> Program:
    """The program after `passes`: names, or functions that change a module in place.

    A stage of lowering brings along the earlier ones. `after(name, program)` follows each pass.
    """
    steps = list(_steps(passes))
    with in_mlir():
        program = program.copy()
        verifier.verify_structure(program.module)
        is_lowered = False
        for name, step in steps:
            step(program.module)
            is_lowered |= name in STAGES
            if not is_lowered and name not in TRANSFORMS:
                verifier.verify(program.module)
            if after:
                after(name, program)
    return program


def _steps(passes: Iterable[str | Pass]) -> Iterator[tuple[str, Pass]]:
    remaining, transforms, last = dict(STAGES), TRANSFORMS | PLUGINS, ""
    for name in passes:
        if not isinstance(name, str):
            yield getattr(name, "__name__", repr(name)), name
        elif name in remaining:
            while name in remaining:
                first = next(iter(remaining))
                step = remaining.pop(first)
                yield from [(first, step)] * (first == name or first not in _ENDINGS)
            remaining, last = {} if name in _ENDINGS else remaining, name
        elif name in transforms and remaining == STAGES:
            yield name, transforms[name]
        elif name in transforms or name in STAGES:
            raise ProgramError(f"the pass {name} cannot follow {last}")
        else:
            known = ", ".join([*transforms, *STAGES])
            raise ProgramError(f"there is no pass {name!r}; the passes are {known}")
