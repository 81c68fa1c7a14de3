"""Fused attention, on tensors of [batch, length, heads, features].

Queries are taken in blocks, so that the scores of a long sequence never exist all at once.
"""

import math
from dataclasses import dataclass

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    common_dtype,
    full,
    grouped,
    narrow,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    transpose,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar, static
from pyir.dialects_td.primitives.control_flow import for_loop
from pyir.dialects_td.primitives.products import swap_last

_QUERIES_IN_A_BLOCK = 256


def _heads_first(x: Tensor) -> Tensor:
    return transpose(x, (0, 2, 1, 3))


@dataclass
class _Attention:
    """Query i sees the keys up to `i + diagonal`, or all. One that sees none gives zeros."""

    q: Tensor
    k: Tensor
    v: Tensor
    bias: Tensor | None
    diagonal: Extent | None
    scale: float | None
    dropout: float

    def results(self, alignment: int) -> tuple[Tensor, Tensor]:
        """The output, and the log of each query's sum of weights, padded to `alignment`."""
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
            out, log_sums = self._block(q, k, v, 0, length)
        else:
            blanks = [full((*rows, width), 0, q.dtype) for width in (v.shape[3], 1)]
            out, log_sums = for_loop(extents.ceil_divide(length, size), step, blanks)
        log_sums = reshape(log_sums.detach(), rows).astype(dtypes.FLOAT32)
        padded = prim.pad(log_sums, (0, 0, 0), (0, 0, extents.maximum(-length % alignment, 0)))
        return _heads_first(out).astype(dtype), padded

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
            is_seen = positions(keys) <= positions(count, 0, 2) + (start + self.diagonal)
            scores = where(is_seen, scores, -math.inf)
        peak = reduce(scores.detach(), "max", [3])
        is_blind = peak.equals(-math.inf)
        weights = pd.exp(scores - where(is_blind, 0, peak))
        total = where(is_blind, 1, reduce(weights, "sum", [3]))
        weights, _ = pd.dropout(weights, None, self.dropout, mode="upscale_in_train")
        out = prim.dot(reshape(weights, (*stacked, keys)), v)
        return [reshape(out, (batch, heads, count, v.shape[3])) / total, peak + pd.log(total)]


def _refuse(op: PdOp, *names: str) -> None:
    for name in names:
        if getattr(op, name) is not None:
            raise Unsupported(f"the operand {name} is not supported")


class FlashAttnOp(PdOp, name="flash_attn", has_effects=True):
    """Scaled dot-product attention. Heads may share keys. A causal mask ends at the last key."""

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
        if self.return_softmax:
            raise Unsupported("return_softmax is not supported")
        if dropout := 0 if self.is_test else self.dropout:
            _refuse(self, "fixed_seed_offset")
        require_rank(self.q, "q", 4)
        require_rank(self.k, "k", 4)
        diagonal = self.k.shape[1] - self.q.shape[1] if self.causal else None
        attention = _Attention(self.q, self.k, self.v, self.attn_mask, diagonal, None, dropout)
        out, log_sums = attention.results(alignment=128)
        return out, full((0,), 0, out.dtype), log_sums, full((2,), 0, dtypes.INT64)


class MemoryEfficientAttentionOp(PdOp, name="memory_efficient_attention", has_effects=True):
    """Attention with a scale, unless that is negative. A causal mask starts at the first key."""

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
        _refuse(self, "cu_seqlens_q", "cu_seqlens_k", "causal_diagonal", "seqlen_k")
        attention = _Attention(
            self.query,
            self.key,
            self.value,
            self.bias,
            diagonal=0 if self.causal else None,
            scale=self.scale if self.scale >= 0 else None,
            dropout=0 if self.is_test else self.dropout_p,
        )
        return *attention.results(alignment=32), full((2,), 0, dtypes.INT64)
