"""The resident form: a whole program, with its loops, stacks and arrays, as one dispatch.

The bufferized program becomes machine code that calls the kernels. So every loop is resident,
whatever its shapes do, and nothing is interpreted between two kernels. The workers of a thread pool
join in through a second dispatch, and take chunks of the large kernels.

The code and the runtime share one buffer, the *state*. `layout.py` says what is where in it.
"""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import Device
from pyir.lowering.backends.resident import heap, polls, thread_pool
from pyir.lowering.backends.resident.emitter import emit_function
from pyir.lowering.backends.resident.entry import add_entry_points
from pyir.lowering.backends.resident.frame import LARGEST_LOCAL
from pyir.lowering.backends.resident.kernels import Kernels
from pyir.lowering.backends.resident.layout import Layout
from pyir.lowering.bufferize.converter import functions_of
from pyir.lowering.bufferize.mem import Memory
from pyir.lowering.codegen.schedule import kernels_of

MEMORY = Memory(largest_local=LARGEST_LOCAL, pushes_references=False, keeps_weights=True)


def lower_to_resident(
    module: ir.Module, device: Device, is_profiled: bool = False
) -> dict[str, Any]:
    """Convert a module that was bufferized for `MEMORY`, and describe it for the runtime."""
    code, layout = ir.Module.create(), Layout()
    with ir.InsertionPoint(code.body):
        kernels = Kernels(kernels_of(module), code)
        heap.define_functions()
        polls.define_functions()
        for function in functions_of(module):
            code.body.append(function)
            emit_function(function, code, layout, kernels, is_profiled)
        kernels.finish()
        thread_pool.define_functions()
    for operation in structure.operations(module.body):
        if operation.name in ("stream.executable", "util.global"):
            operation.erase()
    add_entry_points(code, module, device, list(layout.functions))
    return layout.describe()
