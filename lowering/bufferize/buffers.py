"""Tensors as the buffers that hold them."""

from iree.compiler import ir

from pyir.lowering.core import structured
from pyir.lowering.core.structured import create


def view_type() -> ir.Type:
    return ir.Type.parse("!hal.buffer_view")


def is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def to_view(tensor: ir.Value) -> ir.Value:
    """The host waits here until the tensor is computed."""
    dims = structured.dynamic(structured.sizes_of(tensor))
    encoding = ir.TypeAttr.get(tensor.type)
    return create(
        "hal.tensor.export", [view_type()], [tensor, *dims], source_encoding=encoding
    ).result


def from_view(view: ir.Value, type: ir.Type) -> ir.Value:
    index = ir.IndexType.get()
    dims = [
        create("hal.buffer_view.dim", [index], [view], index=ir.IntegerAttr.get(index, axis)).result
        for axis, extent in enumerate(type.shape)
        if extent < 0
    ]
    return create(
        "hal.tensor.import", [type], [view], dims, [], [], target_encoding=ir.TypeAttr.get(type)
    ).result
