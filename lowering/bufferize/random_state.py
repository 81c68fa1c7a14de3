"""The counter from which random ops take their keys. `@seed` sets it, and each key advances it."""

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.random import NextKeyOp
from pyir.lowering.core import structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create

_COUNTER, _NEXT = "random_counter", "next_key"


def store_random_state(module: ir.Module) -> None:
    draws = [op for op in structure.walk(function.body_of(module)) if op.name == NextKeyOp.op_name]
    if not draws:
        return
    word = ir.IntegerType.get_signless(64)
    with ir.InsertionPoint(function.main_of(module)):
        structured.declare_global(_COUNTER, word)
        _define_next_key(word)
    with ir.InsertionPoint(module.body):
        entry = func.FuncOp("seed", ([word], [])).add_entry_block()
    with ir.InsertionPoint(entry):
        structured.store_global(_COUNTER, entry.arguments[0])
        func.return_([])
    for draw in draws:
        with ir.InsertionPoint(draw):
            key = Scalar(create("util.call", [word], callee=ir.FlatSymbolRefAttr.get(_NEXT)).result)
            draw.result.replace_all_uses_with(structured.from_elements([key], []))
        draw.erase()


def _define_next_key(word: ir.Type) -> None:
    """IREE moves the load of a global above a loop that stores to it, but not above a call."""
    definition = create(
        "util.func",
        [],
        regions=1,
        sym_name=ir.StringAttr.get(_NEXT),
        sym_visibility=ir.StringAttr.get("private"),
        function_type=ir.TypeAttr.get(ir.FunctionType.get([], [word])),
        inlining_policy=ir.Attribute.parse("#util.inline.never"),
    )
    with structured.region(definition):
        key = Scalar(structured.load_global(_COUNTER, word))
        structured.store_global(_COUNTER, (key + 1).value)
        create("util.return", [], [key.value])
