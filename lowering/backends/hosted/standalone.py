"""What a compiled file has besides the code: its weights, and a `@main` that needs no pyir."""

import math
from collections.abc import Sequence
from itertools import accumulate, product

import numpy as np
from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import (
    constant_data,
    integer_type,
    public_function,
    upload,
    view_of,
)
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import item_size

_ALIGNMENT = 64


def add_main(
    module: ir.Module, types: Sequence[ir.Type], weights: Sequence[np.ndarray]
) -> list[int]:
    """Add `@weights`, which gives one blob, and return the offset of each weight in that."""
    sizes = (-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT for array in weights)
    *offsets, total = accumulate(sizes, initial=0)
    blob = np.zeros(total + _ALIGNMENT, np.int8)
    blob[-1] = 1  # MLIR would store equal bytes as a splat.
    for offset, array in zip(offsets, weights, strict=True):
        blob[offset : offset + array.nbytes] = np.ascontiguousarray(array).reshape(-1).view(np.int8)
    data_type, flag = ir.Type.parse("!util.buffer"), integer_type(1)
    called = ir.SymbolTable(module.operation)["call"].type

    def load() -> list[Scalar]:
        data, views = func.call([data_type], "weights", []), []
        for offset, type in zip(offsets, types, strict=True):
            length = math.prod(type.shape) * item_size(type)
            buffer = upload(data, offset, length)
            views.append(view_of(buffer, type, type.shape, scalar.index(length).value))
        func.call([], "prepare", views)
        structured.store_global("is_loaded", scalar.constant(1, flag).value)
        return []

    with ir.InsertionPoint(module.body):
        structured.declare_global("is_loaded", flag)
        with ir.InsertionPoint(public_function("weights", [], [data_type])):
            func.return_([constant_data(ir.DenseElementsAttr.get(blob))])
        with ir.InsertionPoint(main := public_function("main", called.inputs, called.results)):
            structured.if_else(Scalar(structured.load_global("is_loaded", flag)), list, load)
            results = func.CallOp(list(called.results), "call", list(main.arguments)).results
            func.return_(list(results))
    # Were these inlined, IREE would move the loads of the weights above their preparation.
    # It has an inliner before the conversion to its VM, and another after.
    for name, mark in product(("call", "prepare", "weights"), ("no_inline", "noinline")):
        ir.SymbolTable(module.operation)[name].attributes[mark] = ir.UnitAttr.get()
    return offsets


def unnest(inner: ir.Operation, module: ir.Module) -> None:
    """Move the hosted form out of an inner module. Its device is then that of both forms."""
    ir.SymbolTable(module.operation)["pyir.device"].operation.erase()
    first = module.body.operations[0]
    for operation in structure.operations(*structure.blocks(inner)):
        operation.move_before(first)
    inner.erase()
