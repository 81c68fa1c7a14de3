"""The types of the `pd` and `pd_cf` dialects.

A dense tensor is MLIR's own `tensor`. The others are opaque types, which MLIR compares as text, so
each is made here, in one spelling:

    !pd.array<tensor<?x3xf32>>            a tensor array, with the type that its items share
    !pd.vec<tuple<tensor<f32>, ...>>      a fixed number of values
    !pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet
"""

from collections.abc import Sequence
from functools import cache

from iree.compiler import ir

from dialects_td import dtypes
from dialects_td.errors import IRError

Dims = tuple[int | None, ...]


@cache
def tensor_type(dtype: dtypes.DType, dims: Dims) -> ir.Type:
    """`None` stands for a dynamic extent."""
    dynamic = ir.ShapedType.get_dynamic_size()
    shape = [dynamic if extent is None else extent for extent in dims]
    return ir.RankedTensorType.get(shape, dtypes.to_mlir(dtype))


def dims_of(type: ir.Type) -> Dims:
    return tuple(extent if extent >= 0 else None for extent in type.shape)


def array_type(item: ir.Type) -> ir.Type:
    return ir.OpaqueType.get("pd", f"array<{item}>")


def vector_type(members: Sequence[ir.Type]) -> ir.Type:
    return ir.OpaqueType.get("pd", f"vec<{ir.TupleType.get_tuple(list(members))}>")


def handle_type(kind: str) -> ir.Type:
    """The type of a stack, an inlet or an outlet."""
    return ir.OpaqueType.get("pd_cf", kind)


@cache
def take_apart(type: ir.Type) -> tuple[str, tuple[ir.Type, ...]]:
    """The kind of an opaque type, and the types that it holds."""
    if isinstance(type, ir.OpaqueType):
        kind, _, rest = (part.strip() for part in type.data.partition("<"))
        try:
            inner = ir.Type.parse(rest.removesuffix(">")) if rest else None
        except ir.MLIRError:
            raise IRError(f"the type {type} is malformed") from None
        match type.dialect_namespace, kind, inner:
            case "pd_cf", "stack" | "inlet" | "outlet", None:
                return kind, ()
            case "pd", "array", ir.RankedTensorType():
                return kind, (inner,)
            case "pd", "vec", ir.TupleType():
                return kind, tuple(inner.get_type(i) for i in range(inner.num_types))
    raise IRError(f"{type} is not a ranked tensor, nor a type of pd or pd_cf")


def are_compatible(a: ir.Type, b: ir.Type) -> bool:
    """Whether one value could have both types."""
    if isinstance(a, ir.RankedTensorType) and isinstance(b, ir.RankedTensorType):
        pairs = zip(dims_of(a), dims_of(b), strict=False)
        agree = all(m is None or n is None or m == n for m, n in pairs)
        return agree and (a.element_type, a.rank) == (b.element_type, b.rank)
    if isinstance(a, ir.RankedTensorType) or isinstance(b, ir.RankedTensorType):
        return False
    (kind, members), (other_kind, others) = take_apart(a), take_apart(b)
    if (kind, len(members)) != (other_kind, len(others)):
        return False
    # An array that is still empty says nothing about its items.
    return kind == "array" or all(map(are_compatible, members, others))
