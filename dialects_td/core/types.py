"""The types of the `pd` and `pd_cf` dialects.

A dense tensor is MLIR's own `tensor`. The others are opaque types, which MLIR compares as text, so
each is made here, in one spelling:

    !pd.array<tensor<?x3xf32>>            a tensor array, with the type that its items share
    !pd.selected_rows<tensor<9x3xf32>>    some rows of a tensor of that type
    !pd.vec<tuple<tensor<f32>, ...>>      a fixed number of values
    !pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet

What Paddle records beside dims and dtype is the tensor's encoding, and never changes a result:

    tensor<4x3xf32, {layout = "NHWC", lod = [[0, 1, 4]], offset = 16, place = "cuda:0"}>

A type that has a place is Paddle's *allocated* form of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from iree.compiler import ir

from pyir.dialects_td.core import attributes, dtypes
from pyir.dialects_td.core.errors import IRError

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


def rows_type(whole: ir.Type) -> ir.Type:
    return ir.OpaqueType.get("pd", f"selected_rows<{whole}>")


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
            case "pd", "array" | "selected_rows", ir.RankedTensorType():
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


@dataclass(frozen=True)
class Metadata:
    layout: str = "NCHW"
    lod: tuple[tuple[int, ...], ...] = ()
    offset: int = 0
    place: str = ""

    def passed_on(self, is_same_shape: bool) -> "Metadata":
        """What a result takes from its first operand."""
        return replace(self, offset=0) if is_same_shape else Metadata(place=self.place)


PLAIN = Metadata()


def _held_tensor(type: ir.Type) -> ir.Type | None:
    if isinstance(type, ir.RankedTensorType):
        return type
    kind, inner = take_apart(type)
    return inner[0] if kind in ("array", "selected_rows") else None


@cache
def metadata_of(type: ir.Type) -> Metadata:
    tensor = _held_tensor(type)
    if tensor is None or tensor.encoding is None:
        return PLAIN
    try:
        found = Metadata(**{x.name: attributes.from_mlir(x.attr) for x in tensor.encoding})
        is_valid = isinstance(found.layout, str) and isinstance(found.place, str)
        numbers = [found.offset, *(n for level in found.lod for n in level)]
        if is_valid and all(isinstance(n, int) and n >= 0 for n in numbers):
            return found
    except (TypeError, AttributeError):
        pass
    raise IRError(f"the encoding of {type} may only give a layout, a lod, an offset and a place")


@cache
def with_metadata(type: ir.Type, metadata: Metadata) -> ir.Type:
    if (tensor := _held_tensor(type)) is None or metadata == metadata_of(type):
        return type
    entries = {k: _as_attribute(v) for k, v in vars(metadata).items() if v != getattr(PLAIN, k)}
    encoding = ir.DictAttr.get(entries) if entries else None
    new = ir.RankedTensorType.get(tensor.shape, tensor.element_type, encoding)
    return new if tensor is type else ir.OpaqueType.get("pd", f"{take_apart(type)[0]}<{new}>")


def _as_attribute(entry: object) -> ir.Attribute:
    if isinstance(entry, tuple):
        return ir.ArrayAttr.get(list(map(_as_attribute, entry)))
    return attributes.ATTRIBUTE_KINDS[type(entry)].to_mlir(entry)
