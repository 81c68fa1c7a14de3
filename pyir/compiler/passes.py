"""The passes that users run by name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.compiler.options import Options
from pyir.compiler.pipeline import Pass, Step, pipeline
from pyir.dialects_td.core import verifier
from pyir.errors import ProgramError
from pyir.program import Program
from pyir.runtime.targets import TARGETS, Target, host_processor
from pyir.transforms.autodiff import add_gradient_ops, differentiate
from pyir.transforms.autodiff.driver import expand_gradient_ops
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
from pyir.transforms.shapes import infer_shapes
from pyir.transforms.ssa import to_ssa
from pyir.transforms.wide_sums import widen_sums

After = Callable[[str, Program], object]

# These keep a program in `pd` ops, and run in any order.
TRANSFORMS: dict[str, Pass] = {
    "to-ssa": to_ssa,
    "infer-shapes": infer_shapes,
    "assign-place": assign_place,
    "vjp": differentiate,
    "add-gradient-ops": add_gradient_ops,
    "expand-gradient-ops": expand_gradient_ops,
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
# The places where the pipeline can stop. To name one runs the pipeline up to there.
STAGES = {
    "lower": "Decompose, optimise and lower to linalg and scf, with abstract stacks and weights.",
    "expand-math": "Write elementary functions as arithmetic.",
    "schedule": "Fuse linalg ops, and generate a kernel for each group.",
    "split-prepare": "Move the work on parameters alone into @prepare.",
    "lower-containers": "Build stacks and arrays from flat tensors that grow.",
    "bufferize": "Replace tensors by buffers, with explicit allocations, copies and moves.",
    "to-native": "Give the resident form: the whole program as one dispatch.",
    "to-hal": "Give the hosted form: commands for IREE's runtime.",
    "add-manifest": "Describe the module to the runtime. IREE compiles the result.",
}
LAST_STAGE = "add-manifest"


def run_passes(program: Program, *passes: str | Pass, after: After | None = None) -> Program:
    """The program after `passes`: names, or functions that change a module in place.

    A stage of lowering brings along all that a compile runs before it. `after(name, program)`
    follows each pass.
    """
    return run_steps(program, steps_for(passes, Options(default_target())), after)


def default_target() -> Target:
    return host_processor() or TARGETS["avx2"]


def run_steps(program: Program, steps: Iterable[Step], after: After | None = None) -> Program:
    """A copy of the program, after `steps`."""
    with in_mlir():
        program = program.copy()
        verifier.verify_structure(program.module)
        for name, run in steps:
            run(program.module)
            if after:
                after(name, program)
    return program


def steps_for(passes: Iterable[str | Pass], options: Options) -> list[Step]:
    passes = list(passes)
    if "to-hal" in passes and "to-native" not in passes:
        options = replace(options, is_resident=False)
    return list(_resolve(passes, options))


def _resolve(passes: Iterable[str | Pass], options: Options) -> Iterator[Step]:
    remaining, stage = pipeline(options), None
    for name in passes:
        names = [step.name for step in remaining]
        if not isinstance(name, str):
            label = getattr(name, "__name__", repr(name))
            yield Step(label, name if stage else _verified(name))
        elif name in STAGES and name in names:
            count = names.index(name) + 1
            yield from remaining[:count]
            remaining, stage = remaining[count:], name
        elif name not in TRANSFORMS | PLUGINS and name not in STAGES:
            known = ", ".join([*TRANSFORMS, *PLUGINS, *STAGES])
            raise ProgramError(f"there is no pass {name!r}; the passes are {known}")
        elif stage:
            raise ProgramError(f"the pass {name} cannot follow {stage}")
        elif name in STAGES:
            raise ProgramError(f"the hosted form for {options.target.name} has no stage {name}")
        else:
            yield Step(name, TRANSFORMS.get(name) or _verified(PLUGINS[name]))


def _verified(run: Pass) -> Pass:
    """A user's pass may leave the program ill-formed."""

    def run_and_verify(module: ir.Module) -> None:
        run(module)
        verifier.verify(module)

    return run_and_verify
