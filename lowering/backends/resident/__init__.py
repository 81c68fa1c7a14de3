"""The resident form: a whole program, with its loops, stacks and arrays, as one dispatch.

It is the scheduled host program, translated op for op into machine code that calls the kernels. So
every loop is resident, whatever its shapes do, and nothing is interpreted between two kernels.
Other threads join in through a second dispatch, and take shares of the large kernels.

The code and the runtime share one buffer, the *state*. `layout.py` says what is where in it.
"""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.stacks import TuplePushOp
from pyir.lowering.backends.hosted.device import Device
from pyir.lowering.backends.resident import heap, polls, team
from pyir.lowering.backends.resident.entry import add_entry_points
from pyir.lowering.backends.resident.kernels import Kernels
from pyir.lowering.backends.resident.layout import Layout
from pyir.lowering.backends.resident.ownership import insert_copies
from pyir.lowering.backends.resident.translation import translate
from pyir.lowering.bufferize.buffers import is_tensor
from pyir.lowering.codegen.schedule import kernels_of


def lower_to_native(
    source: ir.Module, target: ir.Module, device: Device, is_profiled: bool = False
) -> dict[str, Any]:
    """Add the resident form of a scheduled module to `target`, and describe it for the runtime.

    `target` must have the HAL's library. `source` is used up.
    """
    code, layout = ir.Module.create(), Layout()
    functions = [op for op in structure.operations(source.body) if op.name == "func.func"]
    with ir.InsertionPoint(code.body):
        kernels = Kernels(kernels_of(source))
        heap.define_functions()
        polls.define_functions()
        for operation in functions:
            insert_copies(*structure.blocks(operation))
            translate(operation, code, layout, kernels, is_profiled)
        kernels.define_shares()
        team.define_functions()
    add_entry_points(code, target, device, list(layout.functions))
    return layout.describe()


def obstacle(module: ir.Module) -> str | None:
    """Why a program, at any stage before its containers are stored, cannot be resident."""
    for operation in structure.walk(function.body_of(module)):
        if operation.name == TuplePushOp.op_name and not all(
            map(is_tensor, operation.operands[1:])
        ):
            return "a stack holds an array"
    return None
