"""Every pass by name, and the order in which a compile runs them."""

from collections.abc import Callable

from iree.compiler import ir

from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder
from lowering.cpu.blocking import VectorUnit
from lowering.cpu.schedule import schedule
from lowering.hal import lower_to_hal
from lowering.math_functions import expand_math
from lowering.parameters import split_prepare
from lowering.storage.containers import store_containers
from lowering.to_linalg import lower_to_linalg
from pyir import iree_compile
from pyir.autodiff import differentiate
from pyir.passes.affine import fold_affine
from pyir.passes.cleanup import canonicalize, merge_equal_ops
from pyir.passes.dead_code import remove_dead_code
from pyir.passes.decompose import decompose
from pyir.passes.layout import sink_transposes
from pyir.passes.ssa import to_ssa
from pyir.runtime.processors import PROCESSORS, Processor, host_processor

Pass = Callable[[ir.Module], None]


def infer_shapes(module: ir.Module) -> None:
    """Make every type as static as shape inference can prove."""
    analyse(module, IRBuilder())


def to_linalg(module: ir.Module) -> None:
    """Decompose, optimise and lower to linalg and scf."""
    for step in (decompose, canonicalize, sink_transposes, fold_affine, lower_to_linalg):
        step(module)


def schedule_cpu(module: ir.Module, processor: Processor | None = None) -> None:
    """Fuse linalg ops and generate a vector kernel for each group, by default for this processor."""
    processor = processor or _default_processor()
    schedule(module, VectorUnit(processor.vector_bytes, processor.vector_registers))


def to_hal(module: ir.Module, processor: Processor | None = None) -> None:
    """Replace tensors by buffers, and dispatches by commands for IREE's runtime."""
    target = iree_compile.device_target(processor or _default_processor())
    lower_to_hal(module, ir.Attribute.parse(target))


def _default_processor() -> Processor:
    return host_processor() or PROCESSORS["avx2"]


PASSES: dict[str, Pass] = {
    "to-ssa": to_ssa,
    "infer-shapes": infer_shapes,
    "vjp": differentiate,
    "decompose": decompose,
    "canonicalize": canonicalize,
    "cse": merge_equal_ops,
    "dce": remove_dead_code,
    "sink-transposes": sink_transposes,
    "fold-affine": fold_affine,
    "to-linalg": to_linalg,
    "expand-math": expand_math,
    "store-containers": store_containers,
    "schedule-cpu": schedule_cpu,
    "split-prepare": split_prepare,
    "to-hal": to_hal,
}
