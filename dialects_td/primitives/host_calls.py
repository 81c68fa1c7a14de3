"""Calls from compiled code to the routines of pyir's runtime, which only the CPU can make."""

import json
from collections.abc import Sequence
from typing import Any

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import ForwardOnly, NotSpeculatable, PrimOp
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Results, VariadicTensors
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import full
from pyir.dialects_td.core.values import Tensor


class HostCallOp(PrimOp, name="host_call", traits=[ForwardOnly, NotSpeculatable]):
    """If `condition` holds, a routine of the runtime computes results from the first `tensors`.

    The other tensors only give the results' types, and a last result says whether the routine has
    run. Only one that `is_optional` may decline. `settings` is a JSON object. The tensors at the
    positions in `pairs` hold complex numbers, whose two parts lie along the last axis.
    """

    condition: Int
    tensors: VariadicTensors
    input_count: int
    routine: str
    settings: str = "{}"
    pairs: tuple[int, ...] = ()
    is_optional: bool = False
    outputs: Results

    def infer(self) -> tuple[Tensor, ...]:
        likes = self.tensors[self.input_count :]
        return *(Tensor(x.dtype, x.shape) for x in likes), Tensor(dtypes.BOOL, ())


class HasHostRoutine(PrimOp, traits=[NotSpeculatable]):
    """An op that a routine computes on the CPU. Elsewhere it needs a decomposition."""

    def on_host(self) -> Any:
        """Emit the call, and return the op's results."""
        raise NotImplementedError


def call_host(
    routine: str,
    inputs: Sequence[Tensor],
    likes: Sequence[Tensor],
    pairs: Sequence[int],
    only_if: Extent | None = None,
    **settings: Any,
) -> list[Tensor]:
    """The results, and then whether there are any. With `only_if`, the call is optional."""
    blanks = [full(x.shape, 0, x.dtype) for x in likes]
    condition, is_optional = (1, False) if only_if is None else (only_if, True)
    how = routine, json.dumps(settings), tuple(pairs), is_optional
    return list(prim.host_call(condition, [*inputs, *blanks], len(inputs), *how))
