"""Fused attention, on tensors of [batch, length, heads, features].

Queries are taken in blocks, so that the scores of a long sequence never exist all at once.
"""

import math
from dataclasses import dataclass, replace

from pyir.dialects_td.algorithms.lists import integer_list
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, require_in_call, same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    check,
    common_dtype,
    full,
    grouped,
    largest,
    narrow,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    transpose,
    where,
    widen,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor, scalar, static
from pyir.dialects_td.primitives.control_flow import for_loop
from pyir.dialects_td.primitives.products import swap_last

_QUERIES_IN_A_BLOCK = 256
_SEED_STRIDE = 2**32 + 15  # Keeps apart the seeds that nearby numbers give.


def _heads_first(x: Tensor) -> Tensor:
    return transpose(x, (0, 2, 1, 3))


def _aligned(x: Tensor, alignment: int) -> Tensor:
    spare = (extents.maximum(-n % alignment, 0) for n in x.shape[2:])
    return prim.pad(x, (0,) * x.rank, (0, 0, *spare))


@dataclass
class _Attention:
    """Query i sees the keys up to `i + diagonal`, or all. One that sees none gives zeros.

    A tensor as `diagonal` has one for each member of the batch.
    """

    q: Tensor
    k: Tensor
    v: Tensor
    bias: Tensor | None
    diagonal: "Extent | Tensor | None"
    scale: float | None
    dropout: float
    seed: Tensor | None = None
    gives_weights: bool = False

    def results(self, alignment: int) -> list[Tensor]:
        """The output, the log of each query's sum of weights, and on request the weights.

        All but the output have their queries and keys padded to `alignment`.
        """
        dtype = common_dtype(self.q, self.k, self.v)
        for name, x in (("the query", self.q), ("the key", self.k), ("the value", self.v)):
            require_rank(x, name, 4)
        same_shape(self.k.shape[:3], self.v.shape[:3], "but for their features, keys and values")
        same(self.q.shape[0], self.k.shape[0], "queries and keys must have one batch size")
        q, k, v = (_heads_first(widen(x)) for x in (self.q, self.k, self.v))
        rows = q.shape[:3]
        length, size = rows[2], _QUERIES_IN_A_BLOCK

        def step(i: Extent, *totals: Tensor) -> list[Tensor]:
            parts = self._block(q, k, v, i * size, extents.clamp(length - i * size, 0, size))
            return [
                prim.update_slice(total, part, (0, 0, i * size, 0), (1, 1, 1, 1))
                for total, part in zip(totals, parts, strict=True)
            ]

        if extents.bounds(length)[1] <= size:
            out, log_sums, *weights = self._block(q, k, v, 0, length)
        else:
            widths = (v.shape[3], 1, k.shape[2]) if self.gives_weights else (v.shape[3], 1)
            blanks = [full((*rows, width), 0, q.dtype) for width in widths]
            out, log_sums, *weights = for_loop(extents.ceil_divide(length, size), step, blanks)
        log_sums = reshape(log_sums.detach(), rows).astype(dtypes.FLOAT32)
        extras = [log_sums, *(x.detach().astype(dtype) for x in weights)]
        return [_heads_first(out).astype(dtype), *(_aligned(x, alignment) for x in extras)]

    def _block(self, q: Tensor, k: Tensor, v: Tensor, start: Extent, count: Extent) -> list[Tensor]:
        batch, heads, length, features = q.shape
        keys = k.shape[2]
        # The heads that share their keys become rows of one product.
        groups, sharers = grouped(heads, static(k.shape[1], "the number of heads"), "heads")
        stacked = (batch, groups, sharers * count)
        queries = reshape(narrow(q, 2, start, count), (*stacked, features))
        scale = pd.rsqrt(scalar(features, q.dtype)) if self.scale is None else self.scale
        scores = reshape(prim.dot(queries, swap_last(k)), (batch, heads, count, keys)) * scale
        if self.bias is not None:
            bias = broadcast_to(self.bias.astype(q.dtype), (batch, heads, length, keys))
            scores = scores + narrow(bias, 2, start, count)
        if self.diagonal is not None:
            is_seen = positions(keys) <= positions(count, 0, 2) + start + self.diagonal
            scores = where(is_seen, scores, -math.inf)
        peak = reduce(scores.detach(), "max", [3])
        is_blind = peak.equals(-math.inf)
        weights = pd.exp(scores - where(is_blind, 0, peak))
        total = where(is_blind, 1, reduce(weights, "sum", [3]))
        seed = None if self.seed is None else self.seed * _SEED_STRIDE + start
        kept, stays = pd.dropout(weights, seed, self.dropout, mode="upscale_in_train")
        out = prim.dot(reshape(kept, (*stacked, keys)), v)
        parts = [reshape(out, (batch, heads, count, v.shape[3])) / total, peak + pd.log(total)]
        if self.gives_weights:
            parts.append(where(stays.equals(0), -weights, weights) / total)
        return parts


class FlashAttnOp(PdOp, name="flash_attn", has_effects=True):
    """Scaled dot-product attention. Heads may share keys. A causal mask ends at the last key.

    With `return_softmax`, `softmax` holds the weights, negated where dropout took them.
    """

    q: Tensor
    k: Tensor
    v: Tensor
    fixed_seed_offset: Tensor | None
    attn_mask: Tensor | None
    dropout: float = 0.0
    causal: bool = False
    return_softmax: bool = False
    is_test: bool = False
    rng_name: str = ""
    out: Result[Tensor]
    softmax: Result[Tensor]
    softmax_lse: Result[Tensor]
    seed_offset: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        dropout, seed, state = (
            0 if self.is_test else self.dropout,
            None,
            full((2,), 0, dtypes.INT64),
        )
        if self.fixed_seed_offset is not None:
            state = integer_list(self.fixed_seed_offset, "fixed_seed_offset", 2)
            seed = state[0] * _SEED_STRIDE + state[1]
        require_rank(self.q, "q", 4)
        require_rank(self.k, "k", 4)
        diagonal = self.k.shape[1] - self.q.shape[1] if self.causal else None
        operands = (self.q, self.k, self.v, self.attn_mask)
        attention = _Attention(*operands, diagonal, None, dropout, seed, self.return_softmax)
        out, log_sums, *weights = attention.results(alignment=128)
        return out, weights[0] if weights else full((0,), 0, out.dtype), log_sums, state


def _spans(
    offsets: Tensor, lengths: Tensor | None, count: Extent, extent: Extent, name: str
) -> tuple[Tensor, Tensor]:
    """Where each of `count` packed sequences starts, and its length."""
    offsets = integer_list(offsets, name, count + 1)
    starts, ends = narrow(offsets, 0, 0, count), narrow(offsets, 0, 1, count)
    if lengths is not None:
        ends = starts + integer_list(lengths, "seqlen_k", count)
    is_valid = (starts >= 0) & (starts <= ends) & (ends <= extent)
    check(is_valid, f"the sequences of {name} must lie in order within the extent ", extent)
    return starts, ends - starts


class MemoryEfficientAttentionOp(PdOp, name="memory_efficient_attention", has_effects=True):
    """Attention with a scale, unless that is negative. A causal mask starts at the first key.

    With `cu_seqlens_q` and `cu_seqlens_k`, a batch of one holds sequences that start at those
    offsets, and `seqlen_k` may shorten their keys. `causal_diagonal` moves each sequence's mask.
    """

    query: Tensor
    key: Tensor
    value: Tensor
    bias: Tensor | None
    cu_seqlens_q: Tensor | None
    cu_seqlens_k: Tensor | None
    causal_diagonal: Tensor | None
    seqlen_k: Tensor | None
    max_seqlen_q: Int = -1
    max_seqlen_k: Int = -1
    causal: bool = False
    dropout_p: float = 0.0
    scale: float = -1.0
    is_test: bool = False
    output: Result[Tensor]
    logsumexp: Result[Tensor]
    seed_and_offset: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        for name in ("query", "key", "value"):
            require_rank(getattr(self, name), name, 4)
        attention = _Attention(
            self.query,
            self.key,
            self.value,
            self.bias,
            diagonal=None,
            scale=self.scale if self.scale >= 0 else None,
            dropout=0 if self.is_test else self.dropout_p,
        )
        state = full((2,), 0, dtypes.INT64)
        if self.cu_seqlens_q is not None and self.cu_seqlens_k is not None:
            return *self._packed(attention, self.cu_seqlens_q, self.cu_seqlens_k), state
        if any(x is not None for x in (self.cu_seqlens_q, self.cu_seqlens_k, self.seqlen_k)):
            raise IRError("seqlen_k and packed sequences need cu_seqlens_q and cu_seqlens_k")
        attention.diagonal = self._diagonals(self.query.shape[0])
        return *attention.results(alignment=32), state

    def _diagonals(self, count: Extent) -> Tensor | int | None:
        if not self.causal or self.causal_diagonal is None:
            return 0 if self.causal else None
        return reshape(
            integer_list(self.causal_diagonal, "causal_diagonal", count), (count, 1, 1, 1)
        )

    def _packed(
        self, whole: _Attention, query_offsets: Tensor, key_offsets: Tensor
    ) -> list[Tensor]:
        """One sequence at a time, so that no score between two of them is computed."""
        for x in (self.query, self.key):
            same(x.shape[0], 1, "packed sequences must be in a batch of one")
        _, queries, heads, _ = self.query.shape
        require(query_offsets.size > 0, "cu_seqlens_q must not be empty")
        count = extents.maximum(query_offsets.size - 1, 0)
        query_spans = _spans(query_offsets, None, count, queries, "cu_seqlens_q")
        key_spans = _spans(key_offsets, self.seqlen_k, count, self.key.shape[1], "cu_seqlens_k")
        longest = extents.maximum(largest(query_spans[1]), 0)
        most = extents.maximum(extents.select(self.max_seqlen_q < 0, longest, self.max_seqlen_q), 0)
        require_in_call(longest <= most, "a sequence is longer than max_seqlen_q")
        diagonals = self._diagonals(count)

        def attend(i: Extent, out: Tensor, log_sums: Tensor) -> list[Tensor]:
            rows, keys = (
                [extents.maximum(narrow(x, 0, i, 1).extent, 0) for x in spans]
                for spans in (query_spans, key_spans)
            )
            one = replace(
                whole,
                q=narrow(whole.q, 1, *rows),
                k=narrow(whole.k, 1, *keys),
                v=narrow(whole.v, 1, *keys),
                diagonal=narrow(diagonals, 0, i, 1) if isinstance(diagonals, Tensor) else diagonals,
            )
            if whole.bias is not None:  # Paddle reads each sequence's bias from the first corner.
                bias = with_rank(whole.bias, 4)
                starts = (extents.select(bias.shape[0] == 1, 0, i), 0, 0, 0)
                one.bias = prim.slice(bias, starts, (1, bias.shape[1], rows[1], keys[1]), (1,) * 4)
            part, sums = one.results(alignment=1)
            return [
                prim.update_slice(out, part, (0, rows[0], 0, 0), (1,) * 4),
                prim.update_slice(log_sums, sums, (i, 0, 0), (1,) * 3),
            ]

        out = full((1, queries, heads, self.value.shape[3]), 0, self.query.dtype)
        out, log_sums = for_loop(
            count, attend, [out, full((count, heads, most), 0, dtypes.FLOAT32)]
        )
        return [out, _aligned(log_sums, 32)]
