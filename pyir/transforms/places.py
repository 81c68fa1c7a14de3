"""Places: where tensors live. A type that has one is Paddle's allocated form of it."""

from dataclasses import replace

from iree.compiler import ir

from pyir.dialects_td.core import function, structure, types
from pyir.dialects_td.core.errors import IRError


def assign_place(module: ir.Module, device: str = "cpu") -> None:
    """Give every type the place of one device."""
    for value in structure.values(function.body_of(module)):
        metadata = types.metadata_of(value.type)
        value.set_type(types.with_metadata(value.type, replace(metadata, place=device)))
    function.update_type(module)


def require_place(module: ir.Module, device: str) -> None:
    """A program that was placed runs only on that kind of device."""
    found = {types.metadata_of(x.type).place for x in structure.values(function.body_of(module))}
    for place in sorted(found - {""}):
        if place.partition(":")[0] != device.partition(":")[0]:
            raise IRError(f"the program is placed on {place}, and cannot be compiled for {device}")
