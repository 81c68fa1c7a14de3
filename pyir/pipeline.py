"""Every pass by name, and the order in which a compile runs them."""

from collections.abc import Callable, Iterable, Iterator

from iree.compiler import ir

from dialects_td import verifier
from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder
from dialects_td.registry import DECLARATIONS
from lowering.cpu.blocking import VectorUnit
from lowering.cpu.schedule import schedule
from lowering.hal import lower_to_hal
from lowering.math_functions import expand_math
from lowering.parameters import split_prepare
from lowering.storage.containers import store_containers
from lowering.to_linalg import lower_to_linalg
from pyir import iree_compile
from pyir.autodiff import differentiate
from pyir.boundary import in_mlir
from pyir.errors import ProgramError
from pyir.passes.affine import fold_affine
from pyir.passes.cleanup import canonicalize, merge_equal_ops
from pyir.passes.dead_code import remove_dead_code
from pyir.passes.decompose import decompose
from pyir.passes.layout import sink_transposes
from pyir.passes.places import assign_place
from pyir.passes.ssa import to_ssa
from pyir.program import Program
from pyir.runtime.processors import PROCESSORS, Processor, host_processor

Pass = Callable[[ir.Module], None]


def infer_shapes(module: ir.Module) -> None:
    """Make every type as static as shape inference can prove."""
    to_ssa(module)
    analyse(module, IRBuilder())


def to_linalg(module: ir.Module) -> None:
    """Decompose, optimise and lower to linalg and scf, with abstract stacks and weights."""
    for step in (decompose, canonicalize, sink_transposes, fold_affine, lower_to_linalg):
        step(module)


def schedule_cpu(module: ir.Module, processor: Processor | None = None) -> None:
    """Fuse linalg ops, and generate a vector kernel for each group."""
    processor = processor or _default_processor()
    schedule(module, VectorUnit(processor.vector_bytes, processor.vector_registers))


def to_hal(module: ir.Module, processor: Processor | None = None) -> None:
    """Replace tensors by buffers, and dispatches by commands for IREE's runtime."""
    target = iree_compile.device_target(processor or _default_processor())
    lower_to_hal(module, ir.Attribute.parse(target))


def _default_processor() -> Processor:
    return host_processor() or PROCESSORS["avx2"]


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
    "fold-affine": fold_affine,
}
# Passes of the same kind that users have registered.
PLUGINS: dict[str, Pass] = {}
# Each of these needs the ones before it.
STAGES: dict[str, Pass] = {
    "lower": to_linalg,
    "expand-math": expand_math,
    "store-containers": store_containers,
    "schedule-cpu": schedule_cpu,
    "split-prepare": split_prepare,
    "to-hal": to_hal,
}


def fingerprint(program: Program) -> bytes:
    """Stands for what a program computes, given pyir's source. A user's ops count by their code."""
    known = (DECLARATIONS[name] for name in program.op_counts() if name in DECLARATIONS)
    is_extended = any(not op.__module__.startswith("dialects_td.") for op in known)
    return program.bytecode() + (run_passes(program, "lower").bytecode() if is_extended else b"")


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
    remaining, transforms = dict(STAGES), TRANSFORMS | PLUGINS
    for name in passes:
        if not isinstance(name, str):
            yield getattr(name, "__name__", repr(name)), name
        elif name in remaining:
            while name in remaining:
                first = next(iter(remaining))
                yield first, remaining.pop(first)
        elif name in transforms and remaining == STAGES:
            yield name, transforms[name]
        elif name in transforms or name in STAGES:
            last = list(STAGES)[-1 - len(remaining)]
            raise ProgramError(f"the pass {name} cannot follow {last}")
        else:
            known = ", ".join([*transforms, *STAGES])
            raise ProgramError(f"there is no pass {name!r}; the passes are {known}")
