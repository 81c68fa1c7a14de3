"""One compile: the pipeline, and then IREE."""

from pyir.boundary import in_mlir
from pyir.compiler import cache
from pyir.compiler.iree_compile import Compilation
from pyir.compiler.options import Options
from pyir.compiler.passes import run_passes, run_steps
from pyir.compiler.pipeline import Weights, pipeline
from pyir.compiler.progress import progress
from pyir.compiler.tools import Tools
from pyir.dialects_td.core.declaration import DECLARATIONS, External
from pyir.program import Program
from pyir.transforms.places import require_place

# What a user is told, once the pass of that name has run.
_NEXT_WORK = {"expand-math": "generating kernels", "add-manifest": "generating machine code"}


def code_for(program: Program, options: Options) -> bytes:
    # A user's ops count by their code, since the key covers only pyir's own source.
    lowered = run_passes(program, "lower").bytecode() if is_extended(program) else b""
    name = cache.key(program.bytecode() + lowered, repr(options).encode())
    if (code := cache.read(name)) is None:
        cache.write(name, code := generate(program, options))
    return code


def is_extended(program: Program) -> bool:
    """Whether the program has ops that a user declared."""
    known = (DECLARATIONS[name] for name in program.op_counts() if name in DECLARATIONS)
    return any(External in op.traits for op in known)


def generate(program: Program, options: Options, weights: Weights | None = None) -> bytes:
    """With `weights`, the module holds them, and IREE's own tools can run it."""
    with in_mlir():
        require_place(program.module, options.target.device)
    with progress() as report, Tools() as tools:
        compilation = Compilation(options.target, tools)

        def after(name: str, _: Program) -> None:
            compilation.flush()
            if name in _NEXT_WORK:
                report(_NEXT_WORK[name])

        report("lowering")
        output = run_steps(program, pipeline(options, weights, compilation.take_kernel), after)
        return compilation.finish(output)
