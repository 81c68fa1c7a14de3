"""What is known about an op: its fields, its traits and its rules.

Each function takes an op's name (`pd.add`, or just `add`), its builder, or an op in a program.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from iree.compiler import ir

import pyir.lowering.linalg.rules  # noqa: F401
from pyir.boundary import in_mlir
from pyir.dialects_td.core import structure
from pyir.dialects_td.core.declaration import (
    DECLARATIONS,
    INTERNAL_TRAITS,
    CustomVjp,
    ForwardOnly,
    Inplace,
    Op,
    Trait,
    declaration_of,
)
from pyir.dialects_td.core.fields import REQUIRED, Field
from pyir.dialects_td.core.values import Value
from pyir.lowering.linalg.builder import LOWERINGS


@dataclass(frozen=True)
class FieldInfo:
    """`is_setting` marks an operand, such as an axis, that never has a gradient."""

    name: str
    kind: str
    is_required: bool
    default: Any
    is_variadic: bool
    is_setting: bool


@dataclass(frozen=True)
class OpInfo:
    """`in_place` maps results to the operands that they overwrite."""

    name: str
    summary: str
    inputs: tuple[FieldInfo, ...]
    attributes: tuple[FieldInfo, ...]
    outputs: tuple[FieldInfo, ...]
    regions: tuple[str, ...]
    traits: tuple[str, ...]
    in_place: dict[str, str]
    has_vjp: bool
    shape_rule: Literal["own", "decomposition", "regions"]
    runs_by: Literal["lowering", "decomposition", "structure"]


def _declaration(op: Any) -> type[Op]:
    with in_mlir():
        return declaration_of(op)


def has_vjp(op: Any) -> bool:
    """Whether gradients pass through. A rule of pyir's wins over the ForwardOnly trait."""
    return _declaration(op).has_vjp


def has_custom_vjp(op: Any) -> bool:
    return CustomVjp in _declaration(op).traits


def is_forward_only(op: Any) -> bool:
    return ForwardOnly in _declaration(op).traits


def is_inplace(op: Any) -> bool:
    return Inplace in _declaration(op).traits


def op_names() -> list[str]:
    return sorted(DECLARATIONS)


def op_info(op: Any) -> OpInfo:
    found = _declaration(op)
    is_composite = found.defines("decompose")
    defaults = found.api_defaults
    is_lowered = any(base in LOWERINGS for base in found.__mro__)
    return OpInfo(
        name=found.op_name,
        summary=" ".join((inspect.getdoc(found) or "").split()),
        inputs=tuple(_field_info(field, defaults) for field in found.operand_fields),
        attributes=tuple(_field_info(field, defaults) for field in found.attribute_fields),
        outputs=tuple(_field_info(field, {}) for field in found.result_fields),
        regions=tuple(field.name for field in found.region_fields),
        traits=tuple(trait.name for trait in Trait if trait in found.traits - INTERNAL_TRAITS),
        in_place=dict(found.in_place_map),
        has_vjp=found.has_vjp,
        shape_rule="own"
        if found.defines("infer")
        else "decomposition"
        if is_composite
        else "regions",
        runs_by="decomposition" if is_composite else "lowering" if is_lowered else "structure",
    )


def _field_info(field: Field, defaults: Mapping[str, Any]) -> FieldInfo:
    default = defaults.get(field.name, field.default)
    is_required = default is REQUIRED
    kind = " or ".join(map(repr, field.choices)) or field.description
    is_setting = getattr(field.kind, "is_setting", False)
    default = None if is_required else default
    return FieldInfo(field.name, kind, is_required, default, field.is_variadic, is_setting)


def defining_op(value: Value | ir.Value, kind: Any = None) -> Any:
    """The op that defines a value. `None` for a block argument, or for another `kind` of op."""
    with in_mlir():
        if isinstance(value, Value):
            return value.defining_op(kind)
        source = structure.producer(value)
        is_wanted = source is not None and (
            kind is None or source.name == declaration_of(kind).op_name
        )
        return value.owner if is_wanted else None
