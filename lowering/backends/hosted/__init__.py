"""The host program, in IREE's HAL dialect: it allocates buffers and records dispatches.

IREE's stream dialect would do this, but in version 3.14 it moves side effects past one another,
frees buffers that a list still holds, copies a loop's tensor on each trip, and waits for the device
on each trip.
"""

from importlib.resources import files

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.lowering.backends.hosted.commands import record_commands
from pyir.lowering.backends.hosted.device import Device
from pyir.lowering.backends.hosted.executables import convert_executables
from pyir.lowering.backends.hosted.failures import report_failures
from pyir.lowering.backends.hosted.polls import insert_polls
from pyir.lowering.bufferize.containers import store_containers
from pyir.lowering.bufferize.copies import insert_copies
from pyir.lowering.bufferize.slots import pass_through_slots
from pyir.lowering.core.checks import Messages
from pyir.lowering.linalg.conversion import simplify


def lower_to_hal(module: ir.Module, device: Device) -> list[list[str]]:
    """Replace every tensor of a scheduled module by a buffer, and return its table of messages.

    `@main` becomes `@call`.
    """
    messages = Messages()
    store_containers(module)
    function.main_of(module).attributes["sym_name"] = ir.StringAttr.get("call")
    functions = [op for op in structure.operations(module.body) if op.name == "func.func"]
    for operation in functions:
        (body,) = structure.blocks(operation)
        _store_last(body)
        insert_copies(body)
        if operation.attributes["sym_name"].value == "call":
            insert_polls(body)
        pass_through_slots(body)
        report_failures(body, messages)
    record_commands(module, functions, convert_executables(module, device), device)
    link_library(module, device)
    simplify(module)
    return messages.describe()


def _store_last(body: ir.Block) -> None:
    """So that a call which fails leaves the parameters as they were."""
    for store in (op for op in structure.operations(body) if op.name == "util.global.store"):
        store.move_before(structure.terminator(body))


def link_library(module: ir.Module, device: Device) -> None:
    library = ir.Module.parse(files(__name__).joinpath("library.mlir").read_text())
    symbols = ir.SymbolTable(library.operation)
    symbols["pyir.device"].attributes["initial_value"] = device.attribute
    symbols["pyir.is_gpu"].attributes["initial_value"] = ir.BoolAttr.get(device.is_gpu)
    with ir.InsertionPoint.at_block_begin(module.body):
        for operation in structure.operations(library.body):
            operation.clone()
