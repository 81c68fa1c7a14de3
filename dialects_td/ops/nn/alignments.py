"""Losses that sum over all alignments of a label with its input, and the paths of a beam search.

A loss is the forward recursion in log space. Its reversal is the backward recursion, so Paddle's
second result, a stored gradient, is empty.
"""

import functools
import math
import operator
from typing import ClassVar

from pyir.dialects_td.algorithms.lists import integer_list
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    check,
    checked_index,
    flat,
    full,
    largest,
    narrow,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    take_along,
    unsqueeze,
    where,
    widen_floats,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import for_loop


def _log_sum(*terms: Tensor) -> Tensor:
    """log(sum(exp(terms))). A sum of nothing but impossible terms passes no gradient."""
    peak = functools.reduce(pd.maximum, (x.detach() for x in terms))
    shift = where(pd.isinf(peak), 0, peak)
    total = functools.reduce(operator.add, (pd.exp(x - shift) for x in terms))
    return peak + pd.log(where(total.equals(0), 1, total))


def _shifted(x: Tensor, distance: int, fill: float = -math.inf) -> Tensor:
    """The columns of a matrix, moved to the right."""
    return narrow(prim.pad(x, (0, distance), (0, 0), fill), 1, 0, x.shape[1])


def _at(x: Tensor, step: Extent) -> Tensor:
    return reshape(narrow(x, 0, step, 1), x.shape[1:])


def _start(batch: Extent, states: Extent, like: Tensor) -> Tensor:
    """Every path starts in the first state."""
    return where(positions(states).equals(0), full((batch, states), 0, like.dtype), -math.inf)


def _lengths(x: Tensor, name: str, batch: Extent, least: int, most: Extent) -> Tensor:
    """As a column."""
    x = integer_list(x, name, batch)
    check((x >= least) & (x <= most), f"{name} must be from {least} to ", most)
    return reshape(x, (batch, 1))


def _labels(label: Tensor, lengths: Tensor, blank: int, classes: Extent) -> Tensor:
    """The labels, with blanks for whatever lies beyond their lengths."""
    require(extents.all_of(blank >= 0, blank < classes), "blank must be a class, below ", classes)
    same(label.shape[0], lengths.shape[0], "each sequence needs one row of labels")
    label = reshape(label, (lengths.shape[0], label.shape[1]))
    counted = where(positions(label.shape[1]) < lengths, label, blank)
    return checked_index(counted, classes, wraps=False)


class WarpctcOp(PdOp, name="warpctc"):
    """The CTC loss of logits by time, sequence and class. A label that cannot fit costs 0.

    As in Paddle, `norm_by_times` divides only the gradient by the sequence's length.
    """

    logits: Tensor
    label: Tensor
    logits_length: Tensor | None
    labels_length: Tensor | None
    blank: int = 0
    norm_by_times: bool = False
    loss: Result[Tensor]
    warpctcgrad: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        if self.logits_length is None or self.labels_length is None:
            raise Unsupported("needs logits_length and labels_length; a LoD is not supported")
        require_rank(self.logits, "logits", 3)
        require_rank(self.label, "label", 2)
        steps, batch, classes = self.logits.shape
        times = _lengths(self.logits_length, "logits_length", batch, 0, steps)
        lengths = _lengths(self.labels_length, "labels_length", batch, 0, self.label.shape[1])
        labels = _labels(self.label, lengths, self.blank, classes)

        # The states are the labels, with a blank before, between and after them.
        count = 2 * labels.shape[1] + 1
        padded, state = prim.pad(labels, (0, 0), (0, 1)), positions(count)
        states = where((state & 1).equals(1), prim.gather(padded, [state // 2], 1), self.blank)
        can_skip = states.differs(self.blank) & states.differs(_shifted(states, 2, -1))
        # A NaN in the padding must not reach the gradient.
        x = where(positions(steps, 0, 3) < times, widen_floats(self.logits), 0)
        emissions = take_along(x, unsqueeze(states, 0), 2) - pd.logsumexp(x, [2], True)

        def advance(time: Extent, old: Tensor) -> list[Tensor]:
            skipping = where(can_skip, _shifted(old, 2), -math.inf)
            new = _log_sum(old, _shifted(old, 1), skipping) + _at(emissions, time)
            return [where(times > time, new, old)]

        (ends,) = for_loop(largest(times), advance, [_start(batch, count, x)])
        loss = 0 - _log_sum(*(take_along(z, 2 * lengths, 1) for z in (ends, _shifted(ends, 1))))
        repeats = labels.equals(_shifted(labels, 1, -1)) & (positions(labels.shape[1]) < lengths)
        loss = where(lengths + reduce(repeats.astype(dtypes.INT64), "sum", [1]) > times, 0, loss)
        if self.norm_by_times:
            loss = prim.replace_data(loss / times.maximum(1).astype(x.dtype), loss)
        return loss.astype(self.logits.dtype), full([0], 0, self.logits.dtype)


class WarprnntOp(PdOp, name="warprnnt"):
    """The transducer loss of log probabilities by sequence, time, labels so far and class.

    As in Paddle, `fastemit_lambda` changes only the gradient: that of a label grows by this share.
    """

    input: Tensor
    label: Tensor
    input_lengths: Tensor
    label_lengths: Tensor
    blank: int = 0
    fastemit_lambda: float = 0.0
    loss: Result[Tensor]
    warprnntgrad: Result[Tensor]

    api_defaults: ClassVar = {"fastemit_lambda": 0.001}

    def decompose(self) -> tuple[Tensor, Tensor]:
        require_rank(self.input, "input", 4)
        require_rank(self.label, "label", 2)
        x = widen_floats(self.input)
        batch, steps, count, classes = x.shape
        same(self.label.shape[1] + 1, count, "input needs one more place than there are labels")
        times = _lengths(self.input_lengths, "input_lengths", batch, 1, steps)
        lengths = _lengths(self.label_lengths, "label_lengths", batch, 0, count - 1)
        labels = prim.pad(_labels(self.label, lengths, self.blank, classes), (0, 0), (0, 1))

        # The cells of one diagonal of the lattice depend only on the diagonal before.
        diagonals, place = extents.maximum(largest(times + lengths), 0), positions(count)
        time = positions(diagonals, 0, 3) - place
        cell, is_in_time = [positions(batch, 0, 2), time, place], (time >= 0) & (time < times)
        waits = prim.gather(x, [*cell, scalar(self.blank, dtypes.INT64)])
        emits = prim.gather(x, [*cell, reshape(labels, (batch, count))])
        if self.fastemit_lambda:
            emits = prim.replace_data(emits * (1 + self.fastemit_lambda), emits)
        waits = where(is_in_time & (place <= lengths), waits, -math.inf)
        emits = where(is_in_time & (place < lengths), emits, -math.inf)

        def advance(diagonal: Extent, old: Tensor) -> list[Tensor]:
            new = _log_sum(old + _at(waits, diagonal), _shifted(old + _at(emits, diagonal), 1))
            return [where(times + lengths > diagonal, new, old)]

        (ends,) = for_loop(diagonals, advance, [_start(batch, count, x)])
        loss = reshape(0 - take_along(ends, lengths, 1), [batch])
        return loss.astype(self.input.dtype), full([0], 0, self.input.dtype)


class GatherTreeOp(PdOp, name="gather_tree", traits=[ForwardOnly]):
    """The ids on the path to each last beam, from ids and parents by time, sequence and beam."""

    ids: Tensor
    parents: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.ids, "ids", 3)
        shape = same_shape(self.ids.shape, self.parents.shape, "ids and parents")
        steps, batch, beams = shape
        parents = reshape(integer_list(flat(self.parents), "parents"), shape)

        def retrace(i: Extent, beam: Tensor, path: Tensor) -> list[Tensor]:
            time = steps - 1 - i
            path = prim.update_slice(path, unsqueeze(beam, 0), (time, 0, 0), (1, 1, 1))
            return [take_along(_at(parents, time), beam, 1), path]

        last = broadcast_to(positions(beams), (batch, beams))
        _, path = for_loop(steps, retrace, [last, full(shape, 0, dtypes.INT64)])
        return take_along(reshape(self.ids, shape), checked_index(path, beams, wraps=False), 2)
