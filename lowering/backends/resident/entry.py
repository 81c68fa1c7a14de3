"""The two dispatches of the resident form, and the functions through which the runtime starts them.

`@bind(state)` records the leader's dispatch, and `@run()` submits it. `@help(state, count)` starts
helpers, and does not wait for them.
"""

from collections.abc import Callable, Sequence

from iree.compiler import ir
from iree.compiler.dialects import func, memref

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import (
    Device,
    call,
    dispatch,
    hal_type,
    integer_type,
    public_function,
)
from pyir.lowering.backends.hosted.executables import add_library, binding, layout_for
from pyir.lowering.backends.resident import host, pointers, polls, team
from pyir.lowering.backends.resident.layout import Word
from pyir.lowering.backends.resident.pointers import WORD, Address
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create


def add_entry_points(
    code: ir.Module, target: ir.Module, device: Device, names: Sequence[str]
) -> None:
    def run_function(state: Address) -> None:
        def run(name: str) -> None:
            state[Word.STATUS] = pointers.call(f"resident_{name}", state)

        polls.start(state)
        for number, name in enumerate(names):
            structured.when(state[Word.FUNCTION].equals(number), lambda name=name: run(name))  # type: ignore[misc]

    with ir.InsertionPoint(code.body):
        team.define_for(device.is_arm)
        host.define_functions(device)
        pointers.define(run_function)
        others = structure.operations(code.body)
        exported = [
            _kernel("leader", lambda state: pointers.call("enter", state)),
            _kernel("helper", lambda state: pointers.call("help_out", state)),
        ]
    buffer, commands = hal_type("buffer"), hal_type("command_buffer")

    def record(kernel: str, state: ir.Value, count: Scalar) -> ir.Value:
        recorded = call("reusable_commands", [commands]).result
        dispatch(recorded, kernels[kernel], [count], [], [state])
        create("hal.command_buffer.finalize", [], [recorded])
        return recorded

    with ir.InsertionPoint(target.body):
        kernels = add_library("resident", exported, device, others)
        structured.declare_global("leader", commands)
        with ir.InsertionPoint(body := public_function("bind", [buffer], [])):
            structured.store_global("leader", record("leader", body.arguments[0], scalar.index(1)))
            func.return_([])
        with ir.InsertionPoint(public_function("run", [], [])):
            call("submit", [], structured.load_global("leader", commands))
            func.return_([])
        with ir.InsertionPoint(body := public_function("help", [buffer, ir.IndexType.get()], [])):
            state, count = body.arguments
            call("submit", [], record("helper", state, Scalar(count)))
            # Python could be interrupted between the start and its record.
            none, place = scalar.constant(0, integer_type(32)), scalar.index(Word.DETAIL * WORD)
            create("hal.buffer.store", [], [none.value, state, place.value])
            func.return_([])


def _kernel(name: str, body: Callable[[Address], object]) -> tuple[ir.Operation, ir.Attribute]:
    function, layout = func.FuncOp(name, ([], [])), layout_for(0, 1)
    with ir.InsertionPoint(function.add_entry_block()):
        type = ir.MemRefType.get([structured.DYNAMIC], ir.IntegerType.get_signless(64))
        state = binding(layout, 0, type, scalar.index(Word.END).value)
        body(Address.of(Scalar(memref.extract_aligned_pointer_as_index(state))))
        func.return_([])
    return function.operation, layout
