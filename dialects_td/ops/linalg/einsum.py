"""Einstein summation, as matrix products of two operands at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, possibly
from pyir.dialects_td.core.fields import Result, Tensors
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    common_dtype,
    full,
    positions,
    reduce,
    reshape,
    transpose,
    widen,
)
from pyir.dialects_td.core.values import Tensor, Vector

# A letter, or for an axis under an ellipsis, its negative distance from the end of that ellipsis.
Label = str | int

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def _labels(term: str, rank: int | None, hidden: int = 0) -> list[Label]:
    """The label of each axis. An ellipsis fills up `rank`, or else has `hidden` axes."""
    if not (match := _TERM.fullmatch(term)):
        raise IRError(f"{term!r} in the equation may have only letters and one ellipsis")
    before, ellipsis, after = match.groups()
    if rank is not None:
        hidden = rank - len(before) - len(after)
        if hidden < 0 or (hidden and not ellipsis):
            raise IRError(f"{term!r} in the equation does not fit an operand of rank {rank}")
    return [*before, *range(-hidden if ellipsis else 0, 0), *after]


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[list[Label]], list[Label]]:
    """The labels of each operand, and of the result."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    if len(terms := left.split(",")) != len(ranks):
        raise IRError(f"the equation {equation!r} needs {len(terms)} operands, not {len(ranks)}")
    inputs = list(map(_labels, terms, ranks))
    counts = Counter(label for labels in inputs for label in labels)
    if not arrow:
        right = "..." + "".join(sorted(x for x in counts if isinstance(x, str) and counts[x] == 1))
    output = _labels(right, None, hidden=sum(isinstance(label, int) for label in counts))
    if len(set(output) & counts.keys()) != len(output):
        raise IRError(f"each label in the result of {equation!r} must be an operand's, used once")
    return inputs, output


@dataclass
class _Term:
    """A tensor with a different label on each axis."""

    x: Tensor
    labels: list[Label]

    @classmethod
    def of(cls, x: Tensor, labels: list[Label], sizes: dict[Label, Extent]) -> "_Term":
        """Drops the axes of extent 1, and takes the diagonal where a label repeats."""
        labels = [label for label, n in zip(labels, x.shape, strict=True) if possibly(n != 1)]
        x = broadcast_to(
            reshape(x, [n for n in x.shape if possibly(n != 1)]), map(sizes.__getitem__, labels)
        )
        distinct = list(dict.fromkeys(labels))
        if len(distinct) < len(labels):
            grid = [positions(sizes[a], distinct.index(a), len(distinct)) for a in labels]
            x = prim.gather(x, grid)
        return cls(x, distinct)

    def shape(self, labels: Iterable[Label]) -> list[Extent]:
        return [self.x.shape[self.labels.index(a)] if a in self.labels else 1 for a in labels]

    def arranged(self, labels: Sequence[Label]) -> Tensor:
        """With its axes in the order of `labels`, and extent 1 for those that it lacks."""
        order = [self.labels.index(label) for label in labels if label in self.labels]
        return reshape(transpose(self.x, order), self.shape(labels))

    def grouped(self, batch: list[Label], *groups: list[Label]) -> Tensor:
        merged = [extents.product(self.shape(group)) for group in groups]
        return reshape(self.arranged(sum(groups, batch)), self.shape(batch) + merged)

    def summed_to(self, kept: set[Label]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        return _Term(reduce(self.x, "sum", axes, keep=False), [a for a in self.labels if a in kept])


def _contract(a: _Term, b: _Term, kept: set[Label]) -> _Term:
    a, b = a.summed_to(kept | set(b.labels)), b.summed_to(kept | set(a.labels))
    batch = [label for label in a.labels if label in b.labels and label in kept]
    inner = [label for label in a.labels if label not in kept]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    labels = batch + rows + columns
    if not inner:
        return _Term(a.arranged(labels) * b.arranged(labels), labels)
    product = prim.dot(a.grouped(batch, rows, inner), b.grouped(batch, inner, columns))
    return _Term(reshape(product, a.shape(batch + rows) + b.shape(columns)), labels)


class EinsumOp(PdOp, name="einsum"):
    """The sum of products that `equation` describes. The other results are empty."""

    x: Tensors
    equation: str
    out: Result[Tensor]
    inner_cache: Result[Vector]
    xshape: Result[Vector]

    def decompose(self) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        dtype = common_dtype(*self.x)
        inputs, output = _parse(self.equation, [x.rank for x in self.x])
        operands = list(zip(self.x, inputs, strict=True))
        sizes: dict[Label, Extent] = {}
        for x, labels in operands:
            for label, extent in zip(labels, x.shape, strict=True):
                (sizes[label],) = broadcast_shapes((sizes.get(label, 1),), (extent,))
        total, *rest = (_Term.of(widen(x), labels, sizes) for x, labels in operands)
        while rest:
            # The operand with the most labels in common keeps the product small.
            shared = [len(set(term.labels) & set(total.labels)) for term in rest]
            partner = rest.pop(shared.index(max(shared)))
            total = _contract(total, partner, set(output).union(*(term.labels for term in rest)))
        unused = [full([0], 0, dtype) for _ in range(2 * len(self.x))]
        out = total.summed_to(set(output)).arranged(output).astype(dtype)
        return out, unused[::2], unused[1::2]
