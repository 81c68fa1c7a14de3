"""The hosted form, in IREE's HAL dialect: a virtual machine that records commands.

IREE's stream dialect would do this, but in version 3.14 it moves side effects past one another,
frees buffers that a list still holds, copies a loop's tensor on each trip, and waits for the device
on each trip.
"""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function
from pyir.lowering.backends.hosted.device import Device, link_library
from pyir.lowering.backends.hosted.emitter import emit_functions
from pyir.lowering.backends.hosted.executables import convert_executables
from pyir.lowering.bufferize.mem import Memory
from pyir.lowering.linalg.conversion import simplify

MEMORY = Memory(largest_local=None, pushes_references=True, keeps_weights=False)


def lower_to_hosted(module: ir.Module, device: Device) -> dict[str, Any]:
    """Convert a module that was bufferized for `MEMORY`, and return its fields of the manifest.

    `@main` becomes `@call`.
    """
    function.main_of(module).attributes["sym_name"] = ir.StringAttr.get("call")
    messages, host_calls = emit_functions(module, convert_executables(module, device), device)
    link_library(module, __name__, device)
    simplify(module)
    return {"messages": messages.describe(), "host_calls": host_calls.described}
