"""The counter from which random ops take their keys. `@seed` sets it, and each key advances it."""

from iree.compiler import ir
from iree.compiler.dialects import func

from dialects_td import function, structure
from dialects_td.ops.random import NextKeyOp
from lowering import structured
from lowering.scalar import Scalar

_COUNTER = "random_counter"


def store_random_state(module: ir.Module) -> None:
    draws = [op for op in structure.walk(function.body_of(module)) if op.name == NextKeyOp.op_name]
    if not draws:
        return
    word = ir.IntegerType.get_signless(64)
    with ir.InsertionPoint(function.main_of(module)):
        structured.declare_global(_COUNTER, word)
    with ir.InsertionPoint(module.body):
        entry = func.FuncOp("seed", ([word], [])).add_entry_block()
    with ir.InsertionPoint(entry):
        structured.store_global(_COUNTER, entry.arguments[0])
        func.return_([])
    for draw in draws:
        with ir.InsertionPoint(draw):
            key = Scalar(structured.load_global(_COUNTER, word))
            structured.store_global(_COUNTER, (key + 1).value)
            draw.result.replace_all_uses_with(structured.from_elements([key], []))
        draw.erase()
