"""Tensors as the scheduler sees them: how each element is computed from other tensors.

Nodes are plain records. A kernel may take a field of the type `Shape` or `Extent` as an argument,
and is specialised to all other fields.
"""

import enum
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core.scalar import Scalar

# A constant, or a scalar that the host has.
Number: TypeAlias = ir.Value | Extent | float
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


@dataclass(eq=False)
class Fill(Pointwise):
    number: Number


@dataclass(eq=False)
class Empty(Fill):
    """`tensor.empty`."""

    number: Number = 0


@dataclass(eq=False)
class Convert(Pointwise):
    source: Node
    convert: Callable[[Scalar], Scalar]

    @property
    def cost(self) -> int:
        return 6

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.LINEAR)]


@dataclass(eq=False)
class View(Pointwise):
    """The elements of `source`, in other places."""

    source: Node

    def locate(self, position: Position) -> Position:
        raise NotImplementedError

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]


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
class PaddedView(Pointwise):
    """The elements of `source` in some places, and `filler` in the others."""

    source: Node
    filler: Number

    def locate(self, indices: Shape) -> tuple[Position, list[Extent]]:
        """The place in the source, and the conditions under which it exists."""
        raise NotImplementedError

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]


@dataclass(eq=False)
class Pad(PaddedView):
    low: Shape

    @property
    def has_high(self) -> tuple[bool, ...]:
        axes = zip(self.low, self.source.shape, self.shape, strict=True)
        return tuple(possibly(low + extent != padded) for low, extent, padded in axes)

    def locate(self, indices: Shape) -> tuple[Position, list[Extent]]:
        return _unpad(indices, self.low, self.has_high, self.source.shape)


def _unpad(
    indices: Shape, lows: Shape, has_high: tuple[bool, ...], shape: Shape
) -> tuple[Position, list[Extent]]:
    inner = tuple(i - low for i, low in zip(indices, lows, strict=True))
    conditions = [i >= 0 for i, low in zip(inner, lows, strict=True) if possibly(low != 0)]
    conditions += (i < n for i, n, is_cut in zip(inner, shape, has_high, strict=True) if is_cut)
    return Position.at(inner, shape), conditions


@dataclass(frozen=True)
class Payload:
    """The scalar code of a `linalg.generic`. Two are equal if they compute the same."""

    key: Hashable
    arguments: list[ir.Value] = field(compare=False)
    operations: list[ir.Operation] = field(compare=False)  # In a reduction, without the combiner.
    result: ir.Value = field(compare=False)
    accesses: list[Access] = field(compare=False)
    repeated: set[ir.Value] = field(compare=False)  # Gathered tensors that may be read often.
    uses_indices: bool = field(compare=False)
    cost: int = field(compare=False)


@dataclass(eq=False)
class Body:
    """A payload with its loops, and with what it reads."""

    payload: Payload
    loops: Shape
    inputs: list[Node]
    gathered: dict[ir.Value, Node]
    captured: dict[ir.Value, Number]

    @cached_property
    def _orders(self) -> list[Order]:
        long = [loop for loop, extent in enumerate(self.loops) if possibly(extent != 1)]

        def order_of(access: Access) -> Order:
            used = [{k: w for k, w in weights.items() if k in long} for weights in access]
            used = [weights for weights in used if weights]
            if used == [{loop: 1} for loop in long]:
                return Order.LINEAR
            is_permutation = sorted(map(list, used)) == [[loop] for loop in long]
            return Order.ONCE if is_permutation else Order.REPEATED

        return list(map(order_of, self.payload.accesses))

    def reads(self) -> list[tuple[Node, Order]]:
        found = list(zip(self.inputs, self._orders, strict=True))
        for value, node in self.gathered.items():
            found.append((node, Order.REPEATED if value in self.payload.repeated else Order.ONCE))
        return found

    def places(self, position: Position) -> Iterator[tuple[Node, Position]]:
        """Each input, and where it is read."""
        inputs = zip(self.inputs, self.payload.accesses, self._orders, strict=True)
        for node, access, order in inputs:
            indices = tuple(
                sum(position.indices[k] * w for k, w in weights.items()) for weights in access
            )
            if order == Order.LINEAR:
                yield node, Position(indices, position.offset)
            else:
                yield node, Position.at(indices, node.shape)


@dataclass(eq=False)
class Map(Pointwise):
    body: Body

    @property
    def cost(self) -> int:
        return self.body.payload.cost

    def reads(self) -> list[tuple[Node, Order]]:
        return self.body.reads()


@dataclass(eq=False)
class Interleave(Node):
    """Two tensors side by side on a last axis of extent 2, like the parts of complex numbers.

    One kernel writes both, so what they have in common is computed once.
    """

    first: Node
    second: Node

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.first, Order.LINEAR), (self.second, Order.LINEAR)]


@dataclass(eq=False)
class Anchor(Node):
    """A node with loops of its own. A kernel has one at most, and fuses the rest around it."""

    # Whether it gives each element to `Kernel.finish`. If not, it writes its own memory.
    takes_epilogue: ClassVar[bool] = True


@dataclass(eq=False)
class Reduce(Anchor):
    """Combines the body's results, over the loops that are not `kept`, by the op `combiner`."""

    body: Body
    kept: tuple[int, ...]
    identity: Number
    combiner: str

    def reads(self) -> list[tuple[Node, Order]]:
        return [(node, max(order, Order.ONCE)) for node, order in self.body.reads()]


@dataclass(eq=False)
class Window:
    """How a convolution slides over an NHWC image, with zeros around that."""

    sizes: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    dilations: tuple[int, ...] = ()
    low: Shape = (0, 0)
    has_high: tuple[bool, ...] = (False, False)

    @property
    def is_padded(self) -> bool:
        return any(self.has_high) or any(possibly(n != 0) for n in self.low)

    @property
    def is_pointwise(self) -> bool:
        """Whether each output pixel reads the same pixel of the image, and no other."""
        return not self.is_padded and {*self.sizes, *self.strides} <= {1}

    def pixel(self, output: Shape, tap: Shape) -> Shape:
        """The image, and the padded row and column, that an output pixel reads at one tap."""
        moves = zip(output[1:], self.strides, tap, self.dilations, strict=True)
        return (output[0], *(i * stride + t * dilation for i, stride, t, dilation in moves))

    def locate(
        self, image: Node, output: Shape, tap: Shape, channel: Extent
    ) -> tuple[Position, Extent]:
        """Where in the image that is, and whether it is inside."""
        low, has_high = (0, *self.low, 0), (False, *self.has_high, False)
        found, conditions = _unpad((*self.pixel(output, tap), channel), low, has_high, image.shape)
        return found, extents.all_of(*conditions)


@dataclass(eq=False)
class Contraction(Anchor):
    """A matrix product. With a window it is a dense convolution, whose rows are pixels."""

    lhs: Node
    rhs: Node
    batch_rank: int
    window: Window

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.lhs, Order.REPEATED), (self.rhs, Order.REPEATED)]


@dataclass(eq=False)
class Depthwise(Anchor):
    """A convolution of each channel alone or, with a filter of rank 4, of narrow groups."""

    image: Node
    filter: Node
    window: Window

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.image, Order.REPEATED), (self.filter, Order.REPEATED)]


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
        target = [] if isinstance(self.target, Empty) else [(self.target, Order.DENSE)]
        return [*target, (self.part, Order.LINEAR)]


@dataclass(eq=False)
class Scatter(InPlace):
    """Row i of `part` goes to the row `rows[i]`.

    A long sum of floats keeps, in `losses`, what rounding has taken from each element of `target`.
    """

    rows: Node
    combiner: str | None  # The op that joins a new element and the old one, if that counts.
    losses: Empty | None = None

    def reads(self) -> list[tuple[Node, Order]]:
        operands = [(self.target, Order.DENSE), (self.part, Order.ONCE), (self.rows, Order.DENSE)]
        return operands if self.losses is None else [*operands, (self.losses, Order.DENSE)]
