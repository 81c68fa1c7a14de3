"""The two dispatches of the resident form, and the functions through which the runtime starts them.

`@bind(state)` records the caller's dispatch, and `@run()` submits it.
`@start_workers(state, count)` submits the workers' dispatch, and does not wait for it.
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
    link_library,
    public_function,
)
from pyir.lowering.backends.hosted.executables import add_library, binding, layout_for
from pyir.lowering.backends.resident import host, pointers, polls, thread_pool
from pyir.lowering.backends.resident.layout import Word
from pyir.lowering.backends.resident.pointers import Address
from pyir.lowering.bufferize.mem import WORD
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
        thread_pool.define_for(device.is_arm)
        host.define_functions(device)
        pointers.define(run_function)
        others = structure.operations(code.body)
        exported = [
            _kernel("caller", lambda state: pointers.call("enter", state)),
            _kernel("worker", lambda state: pointers.call("run_worker", state)),
        ]
    buffer, commands = hal_type("buffer"), hal_type("command_buffer")

    def record(kernel: str, state: ir.Value, count: Scalar) -> ir.Value:
        recorded = call("reusable_commands", [commands]).result
        dispatch(recorded, kernels[kernel], [count], [], [state])
        create("hal.command_buffer.finalize", [], [recorded])
        return recorded

    link_library(target, __package__, device)
    with ir.InsertionPoint(target.body):
        kernels = add_library("resident", exported, device, others)
        structured.declare_global("caller", commands)
        with ir.InsertionPoint(body := public_function("bind", [buffer], [])):
            structured.store_global("caller", record("caller", body.arguments[0], scalar.index(1)))
            func.return_([])
        with ir.InsertionPoint(public_function("run", [], [])):
            call("submit", [], structured.load_global("caller", commands))
            func.return_([])
        body = public_function("start_workers", [buffer, ir.IndexType.get()], [])
        with ir.InsertionPoint(body):
            state, count = body.arguments
            call("submit", [], record("worker", state, Scalar(count)))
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
