"""What lowering rules build with. It owns sizes, broadcasting, host scalars and run-time checks."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from iree.compiler import ir
from iree.compiler.dialects import tensor

from pyir.dialects_td.core import extents, locations, structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, possibly, provably
from pyir.dialects_td.core.messages import Message
from pyir.dialects_td.core.values import Dimension, Tensor
from pyir.lowering.core import elements, scalar, structured
from pyir.lowering.core.indices import IndexEvaluator, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import Access, Size

RuleT = TypeVar("RuleT", bound=Callable[..., Any])

_HOST_OPS = ("scf.", "pd_cf.", "pd.array", "pd_prim.array", "pd_prim.next_key")

LOWERINGS: dict[type[Op], Callable[[Any, "LinalgBuilder"], Any]] = {}


def lowering(*declarations: type[Op]) -> Callable[[RuleT], RuleT]:
    """Register a rule that returns the MLIR values for an op's results."""

    def register(rule: RuleT) -> RuleT:
        LOWERINGS.update(dict.fromkeys(declarations, rule))
        return rule

    return register


class _HostIntegers(IndexEvaluator):
    """Evaluates the extents of one block.

    A side effect between two dispatches splits IREE's command buffer. So whatever reads only values
    from outside the block, checks included, goes to the start of it, before `anchor`.
    """

    def __init__(self, block: ir.Block, read: Callable[[Leaf], Scalar]) -> None:
        super().__init__()
        self.block = block
        self.read = read
        self.anchor = ir.Operation.create("pyir.anchor", ip=ir.InsertionPoint.at_block_begin(block))

    def place(self, *needed: Extent) -> ir.InsertionPoint:
        leaves = (leaf for extent in needed for leaf in extents.leaves(extent))
        sources = (structure.producer(leaf.source.ir) for leaf in leaves)
        is_early = all(source is None or source.block != self.block for source in sources)
        return ir.InsertionPoint(self.anchor) if is_early else ir.InsertionPoint.current

    def __call__(self, extent: Extent) -> Scalar:
        with self.place(extent):
            return super().__call__(extent)

    def apply(self, atom: extents.Application) -> Scalar:
        with self.place(atom.extent):
            return super().apply(atom)

    def leaf(self, leaf: Any) -> Scalar:
        return self.read(leaf)


def _wide(x: Tensor) -> Any:
    return x.dtype if x.dtype in elements.HOST_DTYPES else elements.working_dtype(x.dtype)


class LinalgBuilder(IRBuilder):
    def __init__(self) -> None:
        super().__init__()
        self._leaves: dict[Leaf, Scalar] = {}
        self._anchors: list[ir.Operation] = []

    def rule_for(self, op: Op) -> Callable[[Any, "LinalgBuilder"], Any] | None:
        return next((LOWERINGS[base] for base in type(op).__mro__ if base in LOWERINGS), None)

    def finish(self) -> None:
        for anchor in self._anchors:
            anchor.erase()

    @property
    def _integers(self) -> _HostIntegers:
        def make() -> _HostIntegers:
            made = _HostIntegers(ir.InsertionPoint.current.block, self._read)
            self._anchors.append(made.anchor)
            return made

        return self.once("integers", make)

    def _read(self, leaf: Any) -> Scalar:
        if leaf not in self._leaves:
            source: Tensor = leaf.source
            with structure.after_definition(source.ir):
                # An inner block may ask first. The anchor must exist, for the read to precede it.
                _ = self._integers
            with structure.after_definition(source.ir):
                if isinstance(leaf, Dimension):
                    found = Scalar(tensor.dim(source.ir, scalar.index(leaf.axis).value))
                else:
                    found = structured.extract(source.ir, leaf.position)
                    found = to_index(elements.convert(found, source.dtype, _wide(source)))
            self._leaves[leaf] = found
        return self._leaves[leaf]

    def index(self, extent: Extent) -> Scalar:
        return self._integers(extent)

    def sizes(self, shape: Iterable[Extent]) -> list[Size]:
        return [n if isinstance(n, int) else self.index(n).value for n in shape]

    def check(self, condition: Extent, message: Message) -> None:
        def emit() -> None:
            numbers = [part for part in message if not isinstance(part, str)]
            with self._integers.place(condition, *numbers):
                place = locations.describe(ir.Location.current)
                parts = [part if isinstance(part, str) else self.index(part) for part in message]
                holds = self._integers.truth(condition)
                structured.check(holds, [f"{place}: " if place else "", *parts])

        self.once(("check", condition), emit)

    def empty(self, like: Tensor, shape: Shape | None = None) -> ir.Value:
        sizes = self.sizes(like.shape if shape is None else shape)
        return structured.empty(sizes, elements.element_type(like.dtype))

    def filled(self, like: Tensor, number: float, shape: Shape | None = None) -> ir.Value:
        sizes = self.sizes(like.shape if shape is None else shape)
        return structured.filled(sizes, scalar.constant(number, elements.element_type(like.dtype)))

    def is_on_host(self, x: Tensor) -> bool:
        """Whether the elements of a small integer tensor can be had with no wait for a kernel."""
        source = structure.producer(x.ir)
        if source is None or source.name.startswith(_HOST_OPS):
            return elements.is_host_scalar(x.ir.type)
        return source.name in ("tensor.from_elements", "arith.constant") and x.contents is not None

    def element(self, x: Tensor) -> Scalar | None:
        """The only element of `x`, if a kernel can take it as a constant or a scalar argument."""
        if x.constant is not None:
            return scalar.constant(x.constant, elements.element_type(x.dtype))
        is_single = all(provably(extent == 1) for extent in x.shape)
        return structured.extract(x.ir) if is_single and self.is_on_host(x) else None

    def elementwise(
        self,
        out: Tensor,
        operands: Sequence[Tensor],
        body: Callable[..., Scalar],
        shape: Shape | None = None,
        first_loop: int = 0,
    ) -> ir.Value:
        """Apply `body` to broadcast elements. The operands span `shape`, from `first_loop` on."""
        shape = out.shape if shape is None else shape
        inputs: list[tuple[ir.Value, Access]] = []
        readers = [self._reader(x, shape, first_loop, inputs) for x in operands]

        def compute(*arguments: Scalar) -> Scalar:
            return body(*(read(arguments) for read in readers))

        return structured.generic(inputs, self.empty(out), compute)

    def _reader(
        self, x: Tensor, shape: Shape, first_loop: int, inputs: list[tuple[ir.Value, Access]]
    ) -> Callable[[Sequence[Scalar]], Scalar]:
        if (element := self.element(x)) is not None:
            return lambda _: element
        skipped = len(shape) - x.rank
        loops = range(first_loop + skipped, first_loop + len(shape))
        pairs = list(zip(x.shape, shape[skipped:], strict=True))
        if all(isinstance(n, int) or provably(n == wanted) for n, wanted in pairs):
            position = len(inputs)
            inputs.append(
                (
                    x.ir,
                    [None if provably(n == 1) else i for n, i in zip(x.shape, loops, strict=True)],
                )
            )
            return lambda arguments: arguments[position]
        # Only run time knows whether some extent is 1. Its index is multiplied by 0 if so.
        steps = [
            self.index(n > 1 if possibly(n != wanted) or provably(n == 1) else 1)
            for n, wanted in pairs
        ]
        return lambda _: structured.extract(
            x.ir, [structured.loop_index(i) * step for i, step in zip(loops, steps, strict=True)]
        )
