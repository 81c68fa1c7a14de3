"""Ops that walk along sequences: recurrent layers, and the decoding of tags."""

from typing import Any, Literal

from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require_in_call, same
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, maximum
from pyir.dialects_td.core.fields import Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    common_dtype,
    full,
    narrow,
    positions,
    reduce,
    require_length,
    require_rank,
    reshape,
    same_shape,
    take_along,
    unsqueeze,
    where,
    widen,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, Vector
from pyir.dialects_td.primitives.control_flow import for_loop
from pyir.dialects_td.primitives.products import swap_last

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _read(x: Tensor, i: Extent, axis: int = 0) -> Tensor:
    return reshape(narrow(x, axis, i, 1), with_axis(x.shape, axis))


def _write(x: Tensor, i: Extent, item: Tensor, axis: int = 0) -> Tensor:
    starts = with_axis((0,) * x.rank, axis, i)
    return prim.update_slice(x, unsqueeze(item, axis), starts, (1,) * x.rank)


def _shaped(x: Tensor, shape: tuple[Extent, ...], name: str) -> Tensor:
    same_shape(x.shape, shape, f"{name} and what the layer needs")
    return reshape(widen(x), shape)


def _as_column(lengths: Tensor, batch: Extent) -> Tensor:
    if lengths.is_float:
        raise IRError(f"the lengths must be integers, not {lengths.type}")
    same(lengths.size, batch, "each sequence needs one length")
    return reshape(lengths, (batch, 1)).astype(dtypes.INT64)


class RnnOp(PdOp, name="rnn", has_effects=True):
    """Stacked recurrent layers over x of [time, batch, features].

    `weight_list` has the input's and the state's matrix of each layer and direction, and then their
    biases in the same order. Beyond its length, a sequence keeps its state and gives zeros.
    """

    x: Tensor
    pre_state: Tensors
    weight_list: Tensors
    sequence_length: Tensor | None
    dropout_state_in: Tensor | None
    dropout_prob: float = 0.0
    is_bidirec: bool = False
    input_size: int = 10
    hidden_size: int = 100
    num_layers: int = 1
    mode: Literal["LSTM", "GRU", "RNN_TANH", "RNN_RELU"] = "RNN_TANH"
    seed: int = 0
    is_test: bool = False
    out: Result[Tensor]
    dropout_state_out: Result[Tensor]
    state: Result[Vector]
    reserve: Result[Tensor]

    @classmethod
    def overwrites(cls, view: ir.OpView) -> dict[str, str]:
        """The dropout state is cuDNN's, and nothing here reads or writes it."""
        return {}

    def decompose(self) -> tuple[Any, ...]:
        dtype = common_dtype(self.x, *self.pre_state, *self.weight_list)
        require_rank(self.x, "x", 3)
        if self.num_layers < 1:
            raise IRError(f"num_layers must be positive, not {self.num_layers}")
        directions = 1 + self.is_bidirec
        cells = self.num_layers * directions
        require_length(self.pre_state, "pre_state", 2 if self.mode == "LSTM" else 1)
        require_length(self.weight_list, "weight_list", 4 * cells)
        shape = (cells, self.x.shape[1], self.hidden_size)
        initial = [_shaped(state, shape, "pre_state") for state in self.pre_state]

        x, finals = widen(self.x), []
        if self.sequence_length is not None:  # A NaN in the padding must not reach the gradients.
            lengths = unsqueeze(_as_column(self.sequence_length, x.shape[1]), 0)
            x = where(positions(x.shape[0], 0, 3) < lengths, x, 0)
        for first in range(0, cells, directions):
            if first:
                seed = self.seed and self.seed + first
                x, _ = pd.dropout(
                    x, None, self.dropout_prob, self.is_test, "upscale_in_train", seed, seed != 0
                )
            passes = [
                self._pass(x, cell, [_read(state, cell) for state in initial], cell > first)
                for cell in range(first, first + directions)
            ]
            x = pd.concat([outputs for outputs, *_ in passes], 2)
            finals += [state for _, *state in passes]
        state = [pd.stack(parts, 0).astype(dtype) for parts in zip(*finals, strict=True)]
        return x.astype(dtype), full((0,), 0, dtypes.UINT8), state, full((0,), 0, dtypes.UINT8)

    def _pass(self, x: Tensor, cell: int, state: list[Tensor], is_reversed: bool) -> list[Tensor]:
        """One layer in one direction: its outputs, and then its final state."""
        steps, batch, features = x.shape
        width = _GATES[self.mode] * self.hidden_size
        matrices, biases = (
            self.weight_list[start + 2 * cell :][:2] for start in (0, len(self.weight_list) // 2)
        )
        input_matrix, state_matrix = (
            swap_last(_shaped(matrix, (width, columns), "a weight"))
            for matrix, columns in zip(matrices, (features, self.hidden_size), strict=True)
        )
        input_bias, state_bias = (_shaped(bias, (width,), "a bias") for bias in biases)
        projected = prim.dot(x, input_matrix) + input_bias
        lengths = self.sequence_length
        lengths = None if lengths is None else _as_column(lengths, batch)

        def step(i: Extent, outputs: Tensor, *old: Tensor) -> list[Tensor]:
            time = steps - 1 - i if is_reversed else i
            new = self._cell(
                _read(projected, time), prim.dot(old[0], state_matrix) + state_bias, old
            )
            output = new[0]
            if lengths is not None:
                output = where(lengths > time, output, 0)
                new = [where(lengths > time, a, b) for a, b in zip(new, old, strict=True)]
            return [_write(outputs, time, output), *new]

        return for_loop(steps, step, [full((steps, batch, self.hidden_size), 0, x.dtype), *state])

    def _cell(self, of_input: Tensor, of_state: Tensor, state: tuple[Tensor, ...]) -> list[Tensor]:
        size = self.hidden_size
        inputs, states = (
            [narrow(x, 1, gate * size, size) for gate in range(_GATES[self.mode])]
            for x in (of_input, of_state)
        )
        if self.mode == "GRU":
            reset, update = (pd.sigmoid(inputs[gate] + states[gate]) for gate in (0, 1))
            candidate = pd.tanh(inputs[2] + reset * states[2])
            return [candidate + update * (state[0] - candidate)]
        gates = [a + b for a, b in zip(inputs, states, strict=True)]
        if self.mode == "LSTM":
            admit, keep, candidate, emit = gates
            memory = pd.sigmoid(keep) * state[1] + pd.sigmoid(admit) * pd.tanh(candidate)
            return [pd.sigmoid(emit) * pd.tanh(memory), memory]
        return [pd.tanh(gates[0]) if self.mode == "RNN_TANH" else pd.relu(gates[0])]


declare_in_place(RnnOp, dropout_state_out="dropout_state_in")


class ViterbiDecodeOp(PdOp, name="viterbi_decode", traits=[ForwardOnly]):
    """The best score and path of tags for each sequence of [time, tags] potentials.

    With `include_bos_eos_tag`, the transitions' last row starts a path and the one before ends it.
    """

    potentials: Tensor
    transition_params: Tensor
    lengths: Tensor
    include_bos_eos_tag: bool = True
    scores: Result[Tensor]
    path: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        dtype = common_dtype(self.potentials, self.transition_params)
        require_rank(self.potentials, "potentials", 3)
        potentials = widen(self.potentials)
        batch, most_steps, tags = potentials.shape
        transitions = _shaped(self.transition_params, (tags, tags), "transition_params")
        lengths = _as_column(self.lengths, batch)
        steps = maximum(reduce(lengths, "max", (0, 1), keep=False).extent, 0)
        message = "a length is greater than the potentials': ", steps, " is above ", most_steps
        require_in_call(steps <= most_steps, *message)

        def advance(i: Extent, best: Tensor, sources: Tensor) -> list[Tensor]:
            candidates = unsqueeze(best, 2) + transitions
            following = reduce(candidates, "max", [1], keep=False) + _read(potentials, i + 1, 1)
            source = pd.argmax(candidates, 1, dtype=dtypes.INT32)
            return [where(lengths > i + 1, following, best), _write(sources, i + 1, source)]

        best = _read(potentials, 0, 1)
        if self.include_bos_eos_tag:
            best = best + _read(transitions, tags - 1)
        blank = full((steps, batch, tags), 0, dtypes.INT32)
        best, sources = for_loop(steps - 1, advance, [best, blank])
        if self.include_bos_eos_tag:
            best = where(lengths > 0, best + _read(transitions, tags - 2), best)

        def retrace(i: Extent, tag: Tensor, path: Tensor) -> list[Tensor]:
            time = steps - 1 - i
            source = take_along(_read(sources, time), tag, 1).astype(dtypes.INT64)
            found = reshape(where(lengths > time, tag, 0), [batch])
            return [where(lengths > time, source, tag), _write(path, time, found, 1)]

        last = pd.argmax(best, 1, keepdims=True)
        _, path = for_loop(steps, retrace, [last, full((batch, steps), 0, dtypes.INT64)])
        return reduce(best, "max", [1], keep=False).astype(dtype), path
