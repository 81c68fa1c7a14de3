"""Values as rules see them: an MLIR value together with what is known about it.

The facts are derived from the IR and never stored in it. While a rule only infers types, its values
have no MLIR value at all.
"""

from collections.abc import Callable, Container, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from pyir.dialects_td.core import dtypes, extents, structure, types
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.dialect import build
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, Symbolic, possibly, provably
from pyir.dialects_td.core.scopes import current_scope
from pyir.dialects_td.core.tensor_methods import TensorMethods

Contents: TypeAlias = NDArray[Any]
PartialShape: TypeAlias = "tuple[Extent | None, ...]"
# Values that facts may not read, such as those of a scope that is left.
Hidden: TypeAlias = Container["Value"]

MOST_TRACKED_ELEMENTS = 32
# Larger expressions are not shape arithmetic, and would grow exponentially.
_MOST_TERMS, _MOST_FACTORS, MOST_DEPTH = 16, 8, 16
_MOST_UNROLLED = 2**16


class Dimension(Leaf):
    """The extent of a tensor along `axis`."""

    def __init__(self, tensor: "Tensor", axis: int) -> None:
        super().__init__(tensor, extents.NONNEGATIVE)
        self.axis = axis


class Element(Leaf):
    """The element of an integer tensor at `position`."""

    def __init__(self, tensor: "Tensor", position: tuple[int, ...]) -> None:
        super().__init__(tensor, (0, 1) if tensor.dtype == dtypes.BOOL else extents.UNBOUNDED)
        self.position = position
        self.is_predicate = tensor.dtype == dtypes.BOOL


def reads_any(extent: "Extent | None", sources: Hidden) -> bool:
    """Whether `extent` is computed from one of `sources`."""
    return isinstance(extent, Symbolic) and any(leaf.source in sources for leaf in extent.leaves)


def _if_visible(extent: Any, hidden: Hidden) -> Any:
    return None if reads_any(extent, hidden) else extent


def _is_manageable(extent: Symbolic) -> bool:
    factors = max(map(len, extent.terms))
    is_small = len(extent.terms) <= _MOST_TERMS and factors <= _MOST_FACTORS
    return is_small and extents.depth(extent) <= MOST_DEPTH


def _common(a: PartialShape, b: PartialShape) -> PartialShape:
    return tuple(m if provably(m == n) else None for m, n in zip(a, b, strict=True))


def _dims(shape: PartialShape) -> types.Dims:
    return tuple([extent if isinstance(extent, int) else None for extent in shape])


class Value:
    """Not an ABC, for which `isinstance` is several times slower."""

    def __init__(self) -> None:
        self.ir: ir.Value = None
        self.scope = current_scope()
        self.is_stopped = False

    @property
    def type(self) -> ir.Type:
        raise NotImplementedError

    def copy(self, hidden: Hidden = ()) -> Self:
        """A new value with those of the facts that read none of the `hidden` values."""
        raise NotImplementedError

    def join(self, other: "Value", hidden: Hidden = ()) -> Self:
        """A new value that may be either one, as `copy` would make it."""
        raise IRError(f"a value of type {self.type} cannot pass through control flow")

    def follow(self, new: Self) -> None:
        """Take on what an in-place op made of this value."""
        raise IRError(f"a value of type {self.type} cannot be changed in place")

    @property
    def stop_gradient(self) -> bool:
        """Whether no gradient passes through. Setting it cuts the gradient of all later uses."""
        return self.is_stopped or not is_differentiable(self)

    @stop_gradient.setter
    def stop_gradient(self, is_cut: bool) -> None:
        current().cut(self, is_cut)

    def named(self, alias: str) -> Self:
        """Give the value a name, under which it is printed."""
        current().name(self, alias)
        return self

    def defining_op(self, kind: Any = None) -> Any:
        """The op that defines this value. `None` for a block argument, or another `kind` of op."""
        return current().defining_op(self, kind)

    def users(self) -> list[Any]:
        """The ops that use this value, so far."""
        return [current().read(operation) for operation in structure.users(self.ir)]

    def __repr__(self) -> str:
        return str(self.type)


class Mismatch(IRError):
    """Two values that meet in control flow differ in kind, dtype or rank."""

    def __init__(self, a: Value, b: Value) -> None:
        super().__init__(f"one path gives {a.type}, but another gives {b.type}")
        self.sides = (a, b)
        self.position = 0


class Tensor(Value, TensorMethods):
    """A dense tensor. An extent or an element given as `None` is read from the tensor itself.

    `contents` is known for every small tensor of integers, and for a small constant of floats.
    """

    def __init__(
        self, dtype: DType, shape: Sequence["Extent | None"], contents: Contents | None = None
    ) -> None:
        super().__init__()
        self.dtype = dtype
        self.is_weak = False
        self.shape: Shape = tuple(
            [Dimension(self, axis).extent if n is None else n for axis, n in enumerate(shape)]
        )
        is_tracked = is_small(self.shape) and not dtypes.is_complex(dtype)
        self.contents = self._track(contents) if is_tracked else None

    def _track(self, given: Contents | None) -> Contents | None:
        if self.is_float:
            return given
        contents = np.full(self.static_shape, None, object)
        if given is not None:
            contents[...] = given
        for position, known in np.ndenumerate(contents):
            if known is None or (isinstance(known, Symbolic) and not _is_manageable(known)):
                contents[position] = Element(self, position).extent
        return contents

    @property
    def type(self) -> ir.Type:
        return types.tensor_type(self.dtype, _dims(self.shape))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Extent:
        return extents.product(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...]:
        return tuple(static(extent, "every extent") for extent in self.shape)

    @property
    def is_float(self) -> bool:
        return dtypes.is_float(self.dtype)

    @property
    def is_complex(self) -> bool:
        return dtypes.is_complex(self.dtype)

    @property
    def constant(self) -> float | None:
        """The number in a tensor of one element, if it is known at compile time."""
        if (
            self.contents is None
            or possibly(self.size != 1)
            or isinstance(self.contents.item(), Symbolic)
        ):
            return None
        return self.contents.item()

    def as_array(self) -> NDArray[Any] | None:
        """The elements, if all of them are known at compile time."""
        if self.contents is None or any(isinstance(x, Symbolic) for x in self.contents.flat):
            return None
        return np.array(self.contents.tolist(), self.dtype).reshape(self.static_shape)

    @property
    def extent(self) -> Extent:
        """The element of a tensor that holds one integer."""
        assert self.contents is not None
        return self.contents.item()

    def copy(self, hidden: Hidden = ()) -> Self:
        contents = self.contents
        if contents is not None:
            contents = map_contents(lambda known: _if_visible(known, hidden), contents)
        copy = type(self)(self.dtype, [_if_visible(n, hidden) for n in self.shape], contents)
        copy.is_weak = self.is_weak
        return copy

    def clone(self) -> "Tensor":
        """What `copy()` gives, without deriving anything again."""
        clone = object.__new__(Tensor)
        Value.__init__(clone)
        clone.dtype, clone.is_weak, clone.shape = self.dtype, self.is_weak, self.shape
        clone.contents = self.contents
        return clone

    def follow(self, new: Self) -> None:
        self.dtype, self.shape, self.contents = new.dtype, new.shape, new.contents

    def join(self, other: Value, hidden: Hidden = ()) -> Self:
        if not isinstance(other, Tensor) or (self.dtype, self.rank) != (other.dtype, other.rank):
            raise Mismatch(self, other)
        shape = _common(self.shape, other.shape)
        joined = type(self)(self.dtype, [_if_visible(extent, hidden) for extent in shape])
        joined.is_weak = self.is_weak and other.is_weak
        return joined


class Array(Value):
    """A tensor array. `None` in `item_shape` marks an axis along which items may differ.

    While an array `is_empty`, its dtype and item shape are only what its type declares.
    """

    def __init__(self, dtype: DType, item_shape: PartialShape, is_empty: bool = False) -> None:
        super().__init__()
        self.dtype = dtype
        self.item_shape = item_shape
        self.is_empty = is_empty

    @property
    def type(self) -> ir.Type:
        return types.array_type(types.tensor_type(self.dtype, _dims(self.item_shape)))

    @property
    def is_float(self) -> bool:
        return dtypes.is_float(self.dtype)

    def copy(self, hidden: Hidden = ()) -> Self:
        shape = tuple(_if_visible(extent, hidden) for extent in self.item_shape)
        return type(self)(self.dtype, shape, self.is_empty)

    def follow(self, new: Self) -> None:
        """The op may be in a region, whose extents mean nothing outside."""
        self.dtype, self.item_shape, self.is_empty = new.dtype, _dims(new.item_shape), new.is_empty

    def join(self, other: Value, hidden: Hidden = ()) -> Self:
        if not isinstance(other, type(self)):
            raise Mismatch(self, other)
        if self.is_empty or other.is_empty:
            return (self if other.is_empty else other).copy(hidden)
        if (self.dtype, len(self.item_shape)) != (other.dtype, len(other.item_shape)):
            raise Mismatch(self, other)
        return type(self)(self.dtype, _common(self.item_shape, other.item_shape)).copy(hidden)


class SelectedRows(Value):
    """A tensor that is zero but for some rows, which are listed. A row may be listed often."""

    def __init__(self, dtype: DType, shape: Shape) -> None:
        super().__init__()
        self.dtype = dtype
        self.shape = shape

    @property
    def type(self) -> ir.Type:
        return types.rows_type(types.tensor_type(self.dtype, _dims(self.shape)))

    @property
    def is_float(self) -> bool:
        return dtypes.is_float(self.dtype)

    def copy(self, hidden: Hidden = ()) -> Self:
        return type(self)(self.dtype, self.shape)

    def follow(self, new: Self) -> None:
        if not isinstance(new, SelectedRows):
            raise IRError(f"selected rows cannot become {new.type} in place")


class Vector(Value):
    """A fixed number of values, which Paddle passes to an op as one operand."""

    def __init__(self, members: Sequence[Value]) -> None:
        super().__init__()
        self.members = tuple(members)

    @property
    def type(self) -> ir.Type:
        return types.vector_type([member.type for member in self.members])

    def copy(self, hidden: Hidden = ()) -> Self:
        return type(self)([m.copy(hidden) if m in hidden else m for m in self.members])


class Handle(Value):
    """One of the three values through which a stack is used.

    They share `pushed`: the operands of the stack's push, if it has just one and that was seen.
    """

    def __init__(self, pushed: list[Value] | None = None) -> None:
        super().__init__()
        self.pushed = [] if pushed is None else pushed

    @property
    def type(self) -> ir.Type:
        return types.handle_type(type(self).__name__.lower())

    def copy(self, hidden: Hidden = ()) -> Self:
        return type(self)(self.pushed)


class Stack(Handle):
    """Tells whether the stack has elements."""


class Inlet(Handle):
    """Takes pushes."""


class Outlet(Handle):
    """Gives pops."""


def of_type(type: ir.Type) -> Value:
    """A value about which only its type is known."""
    if isinstance(type, ir.RankedTensorType):
        return Tensor(dtypes.from_mlir(type.element_type), types.dims_of(type))
    match types.take_apart(type):
        case "array", (item,):
            return Array(dtypes.from_mlir(item.element_type), types.dims_of(item))
        case "selected_rows", (whole,):
            dims = tuple(Leaf(None).extent if n is None else n for n in types.dims_of(whole))
            return SelectedRows(dtypes.from_mlir(whole.element_type), dims)
        case "vec", members:
            return Vector([of_type(member) for member in members])
        case kind, _:
            return {"stack": Stack, "inlet": Inlet, "outlet": Outlet}[kind]()


def is_differentiable(value: object) -> bool:
    if isinstance(value, Vector):
        return any(map(is_differentiable, value.members))
    return isinstance(value, Tensor | Array | SelectedRows) and value.is_float


def is_small(shape: Shape) -> bool:
    """Whether the contents of a tensor of this shape are tracked."""
    size = 1
    for extent in shape:
        if not isinstance(extent, int) or extent < 0:
            return False
        size *= extent or 1
    return size <= MOST_TRACKED_ELEMENTS


def as_contents(elements: Any) -> Contents:
    return np.array(elements, dtype=object)


def map_contents(function: Callable[..., Any], *operands: Contents) -> Contents:
    with np.errstate(all="ignore"):  # NumPy reports the flags that `function` left set.
        return as_contents(np.frompyfunc(function, len(operands), 1)(*operands))


def static(extent: Extent, what: str) -> int:
    """`extent`, which must be known at compile time."""
    if isinstance(extent, Symbolic):
        raise Unsupported(f"{what} must be known at compile time")
    return extent


def unrolled(count: Extent, what: str) -> int:
    """`count`, for a rule that does something that many times while the program is built."""
    if (count := static(count, what)) > _MOST_UNROLLED:
        raise Unsupported(f"{what} is {count:,}, and the limit is {_MOST_UNROLLED:,}")
    return count


def require_no_lost_part(x: Tensor, dtype: DType) -> None:
    """As in NumPy, a Python number does not lose its imaginary part unasked."""
    if x.is_weak and x.is_complex and not dtypes.is_complex(dtype):
        raise IRError(f"a complex number does not fit {dtype}")


def scalar(number: "complex | Extent | Tensor", dtype: DType) -> Tensor:
    """A tensor of rank 0, from a number, an extent or a tensor of one element."""
    if isinstance(number, Symbolic):
        return current().integer(number).astype(dtype)
    if isinstance(number, Tensor):
        require_no_lost_part(number, dtype)
        return build("pd_prim.reshape", number, ()).astype(dtype)
    return build("pd.full", (), number, dtype)
