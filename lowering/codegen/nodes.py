"""Tensors as the scheduler sees them: how each element is computed from other tensors."""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import extents, structure
from pyir.dialects_td.core.extents import Extent, Shape, possibly
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core.scalar import Scalar

if TYPE_CHECKING:
    from pyir.lowering.codegen.kernel import Kernel

# An integer stays symbolic for as long as it can, so that contiguous accesses can be recognised.
Element: TypeAlias = Scalar | Extent
# For each axis of an operand, the weight of each loop in its index.
Access: TypeAlias = tuple[dict[int, int], ...]


class Order(enum.IntEnum):
    """How a node reads another. The larger, the less may be fused into the read."""

    LINEAR = enum.auto()  # Each element once, in row-major order.
    ONCE = enum.auto()  # Each element at most once.
    REPEATED = enum.auto()
    STRIDED = enum.auto()  # From memory, with a fixed stride for each axis.
    DENSE = enum.auto()  # From memory, as it lies.


@dataclass(eq=False)
class Node:
    """A tensor in memory. Subclasses are tensors that kernels compute."""

    shape: Shape
    element_type: ir.Type
    value: ir.Value = field(default=None, kw_only=True)
    is_packing: bool = field(default=False, kw_only=True)  # It lays a filter out for a kernel.

    def reads(self) -> list[tuple["Node", Order]]:
        return []

    @property
    def size(self) -> Extent:
        return extents.product(self.shape)

    @property
    def storage(self) -> "Node":
        """The node whose memory this one would share."""
        return self.source.storage if isinstance(self, Reshape) else self


@dataclass(eq=False)
class Pointwise(Node):
    """Any one element can be computed alone, so the node can be fused into its readers."""

    @property
    def cost(self) -> int:
        """Operations for one element. A node that costs nothing may be computed many times."""
        return 0

    def compute(self, kernel: "Kernel", position: Position) -> Element:
        raise NotImplementedError


@dataclass(eq=False)
class Fill(Pointwise):
    number: ir.Value | float

    def compute(self, kernel: "Kernel", position: Position) -> Element:
        return kernel.capture(self.number, self.element_type)


@dataclass(eq=False)
class Blank(Fill):
    """`tensor.empty`."""

    number: ir.Value | float = 0


@dataclass(eq=False)
class View(Pointwise):
    """The elements of `source`, in other places."""

    source: Node

    def locate(self, position: Position) -> Position:
        raise NotImplementedError

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]

    def compute(self, kernel: "Kernel", position: Position) -> Element:
        return kernel.element(self.source, self.locate(position))


@dataclass(eq=False)
class Reshape(View):
    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.LINEAR)]

    def locate(self, position: Position) -> Position:
        return position.reshaped(self.shape, self.source.shape)


@dataclass(eq=False)
class Transpose(View):
    """Axis i of the source is axis `axes[i]` of this node."""

    axes: tuple[int, ...]

    def locate(self, position: Position) -> Position:
        return Position.at(tuple(position.indices[axis] for axis in self.axes), self.source.shape)


@dataclass(eq=False)
class Slice(View):
    starts: Shape
    steps: Shape

    def locate(self, position: Position) -> Position:
        triples = zip(self.starts, self.steps, position.indices, strict=True)
        return Position.at(tuple(start + step * i for start, step, i in triples), self.source.shape)


@dataclass(eq=False)
class Pad(Pointwise):
    source: Node
    low: Shape
    filler: Fill

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]

    def locate(self, indices: Shape) -> tuple[Position, list[Extent]]:
        """The place in the source, and the conditions under which it exists."""
        inner = tuple(i - low for i, low in zip(indices, self.low, strict=True))
        conditions: list[Extent] = []
        for i, low, extent, padded in zip(
            inner, self.low, self.source.shape, self.shape, strict=True
        ):
            if possibly(low != 0):
                conditions.append(i >= 0)
            if possibly(low + extent != padded):
                conditions.append(i < extent)
        return Position.at(inner, self.source.shape), conditions

    def compute(self, kernel: "Kernel", position: Position) -> Element:
        inner, conditions = self.locate(position.indices)
        return kernel.guarded(
            conditions,
            lambda: kernel.scalar(kernel.element(self.source, inner), self.element_type),
            kernel.scalar(self.filler.compute(kernel, position), self.element_type),
        )


@dataclass(eq=False)
class Body:
    """The region of a `linalg.generic`, with the tensors that it reads."""

    block: ir.Block
    loops: Shape
    inputs: list[tuple[Node, Access]]
    gathered: dict[ir.Value, Node]
    repeated: set[ir.Value]  # Those of them whose elements may be read often.
    uses_indices: bool
    cost: int

    @cached_property
    def captured(self) -> list[ir.Value]:
        """The scalars from outside."""
        return [value for value in structure.captures(self.block) if value not in self.gathered]

    def order_of(self, node: Node, access: Access) -> Order:
        long = [loop for loop, extent in enumerate(self.loops) if possibly(extent != 1)]
        used = [{k: w for k, w in weights.items() if k in long} for weights in access]
        used = [weights for weights in used if weights]
        if used == [{loop: 1} for loop in long]:
            return Order.LINEAR
        is_permutation = sorted(map(list, used)) == [[loop] for loop in long]
        return Order.ONCE if is_permutation else Order.REPEATED

    def reads(self) -> list[tuple[Node, Order]]:
        direct = [(node, self.order_of(node, access)) for node, access in self.inputs]
        orders = (Order.REPEATED if x in self.repeated else Order.ONCE for x in self.gathered)
        return direct + list(zip(self.gathered.values(), orders, strict=True))

    def places(self, position: Position) -> Iterator[tuple[Node, Position]]:
        """Each input, and where it is read."""
        for node, access in self.inputs:
            indices = tuple(
                sum(position.indices[k] * w for k, w in weights.items()) for weights in access
            )
            if self.order_of(node, access) == Order.LINEAR:
                yield node, Position(indices, position.offset)
            else:
                yield node, Position.at(indices, node.shape)

    def arguments(self, kernel: "Kernel", position: Position) -> list[Element]:
        return [kernel.element(*place) for place in self.places(position)]


@dataclass(eq=False)
class Map(Pointwise):
    body: Body

    @property
    def cost(self) -> int:
        return self.body.cost

    def reads(self) -> list[tuple[Node, Order]]:
        return self.body.reads()

    def compute(self, kernel: "Kernel", position: Position) -> Element:
        return kernel.interpret(self.body, position)


@dataclass(eq=False)
class Anchor(Node):
    """A node with loops of its own. A kernel has one at most, and fuses the rest around it."""


@dataclass(eq=False)
class Reduce(Anchor):
    """Combines `term`, over the loops that are not `kept`, with the op named `combiner`."""

    body: Body
    kept: tuple[int, ...]
    identity: Fill
    combiner: str
    term: ir.Value

    def reads(self) -> list[tuple[Node, Order]]:
        return [(node, max(order, Order.ONCE)) for node, order in self.body.reads()]


@dataclass(eq=False)
class Convolution(Anchor):
    """`image` is read through `padding`, if any. `orders` are those of it and the filter."""

    image: Node
    filter: Node
    window: Sequence[int] = ()
    strides: Sequence[int] = ()
    dilations: Sequence[int] = ()
    padding: Pad | None = None
    zeros: Node | None = None  # A pixel of the padding or, if depthwise, what its rows add.
    orders: tuple[Order, Order] = (Order.REPEATED, Order.REPEATED)

    def reads(self) -> list[tuple[Node, Order]]:
        operands = list(zip((self.image, self.filter), self.orders, strict=True))
        return operands if self.zeros is None else [*operands, (self.zeros, Order.DENSE)]

    def locate(self, indices: Shape, tap: Shape, channel: Extent) -> tuple[Position, Extent]:
        """Where in the image an output pixel reads, and whether that is inside it."""
        place = (*self.pixel(indices, tap), channel)
        if self.padding is None:
            return Position.at(place, self.image.shape), 1
        position, conditions = self.padding.locate(place)
        return position, extents.all_of(*conditions)

    @property
    def is_pointwise(self) -> bool:
        """Whether each output pixel reads the same pixel of the image, and no other."""
        return self.padding is None and {*self.window, *self.strides} <= {1}

    def pixel(self, indices: Shape, tap: Shape) -> Shape:
        """The image, row and column that an output pixel reads at one place in its window."""
        moves = zip(indices[1:], self.strides, tap, self.dilations, strict=True)
        return (indices[0], *(i * stride + t * dilation for i, stride, t, dilation in moves))


@dataclass(eq=False)
class Contraction(Convolution):
    """A dense convolution or, with no window, a matrix product."""

    batch_rank: int = 0


@dataclass(eq=False)
class Depthwise(Convolution):
    """A convolution of each channel alone or, with a filter of rank 4, of narrow groups."""


@dataclass(eq=False)
class Special(Anchor):
    """A step that a machine adds. `emit` generates its kernel, which gets `sources` in memory."""

    kind: str
    sources: Sequence[Node]
    emit: Callable[["Kernel", "Special"], None]

    def reads(self) -> list[tuple[Node, Order]]:
        return [(source, Order.DENSE) for source in self.sources]


@dataclass(eq=False)
class InPlace(Node):
    """`target`, with part of it overwritten."""

    target: Node
    part: Node


@dataclass(eq=False)
class Update(InPlace):
    starts: Shape
    steps: Shape

    @property
    def window(self) -> Slice:
        return Slice(self.part.shape, self.element_type, self, self.starts, self.steps)

    def reads(self) -> list[tuple[Node, Order]]:
        target = [] if isinstance(self.target, Blank) else [(self.target, Order.DENSE)]
        return [*target, (self.part, Order.LINEAR)]


@dataclass(eq=False)
class Scatter(InPlace):
    """Row i of `part` goes to the row `rows[i]`.

    A long sum of floats keeps, in `losses`, what rounding has taken from each element of `target`.
    """

    rows: Node
    accumulates: bool
    losses: Blank | None = None

    def reads(self) -> list[tuple[Node, Order]]:
        operands = [(self.target, Order.DENSE), (self.part, Order.ONCE), (self.rows, Order.DENSE)]
        return operands if self.losses is None else [*operands, (self.losses, Order.DENSE)]
