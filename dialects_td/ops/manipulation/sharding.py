"""Indices into a table that is split into shards."""

from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.extents import ceil_divide
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.tensors import checked_index, where
from pyir.dialects_td.core.values import Tensor


class ShardIndexOp(PdOp, name="shard_index", traits=[ForwardOnly]):
    """The place of each index in the shard `shard_id`, or `ignore_value` if it is in another."""

    input: Tensor
    index_num: int
    nshards: int
    shard_id: int
    ignore_value: int = -1
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require(int(self.index_num > 0), f"index_num must be positive, not {self.index_num}")
        is_shard = 0 <= self.shard_id < self.nshards
        require(int(is_shard), f"there is no shard {self.shard_id} among {self.nshards}")
        size = ceil_divide(self.index_num, self.nshards)
        place = checked_index(self.input, self.index_num, wraps=False) - self.shard_id * size
        place = where((place >= 0) & (place < size), place, self.ignore_value)
        return place.astype(self.input.dtype)
