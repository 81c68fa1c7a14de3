"""The host program, in IREE's HAL dialect: it allocates buffers and records dispatches.

IREE's stream dialect would do this, but in version 3.14 it moves side effects past one another,
frees buffers that a list still holds, copies a loop's tensor on each trip, and waits for the device
on each trip.
"""

from importlib.resources import files

from iree.compiler import ir

from dialects_td import structure
from lowering.hal.commands import record_commands
from lowering.hal.executables import convert_executables
from lowering.storage.copies import insert_copies
from lowering.storage.slots import pass_through_slots
from lowering.to_linalg import simplify


def lower_to_hal(module: ir.Module, device: ir.Attribute) -> None:
    """Replace every tensor of a scheduled module by a buffer. `device` is a HAL device target."""
    functions = [op for op in structure.operations(module.body) if op.name == "func.func"]
    for function in functions:
        (body,) = structure.blocks(function)
        insert_copies(body)
        pass_through_slots(body)
    record_commands(module, functions, convert_executables(module, device))
    _link_library(module, device)
    simplify(module)


def _link_library(module: ir.Module, device: ir.Attribute) -> None:
    library = ir.Module.parse(files(__name__).joinpath("library.mlir").read_text())
    ir.SymbolTable(library.operation)["pyir.device"].attributes["initial_value"] = device
    with ir.InsertionPoint(module.body.operations[0]):
        for operation in structure.operations(library.body):
            operation.clone()
