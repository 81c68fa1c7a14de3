"""What a program's file may hold. Published models stay far below these limits."""

import math
from collections.abc import Sequence

from pyir.dialects_td.core.errors import IRError

MOST_FILE_BYTES = 128 * 2**20
MOST_OPS = 200_000
MOST_CONSTANT_ELEMENTS = 2**22
MOST_RANK = 16
MOST_ELEMENTS = 2**48


def check_op_count(count: int) -> None:
    if count > MOST_OPS:
        raise IRError(f"the program has more than {MOST_OPS:,} ops, which is the limit")


def check_constant_size(count: int) -> None:
    if count > MOST_CONSTANT_ELEMENTS:
        raise IRError(
            f"a constant has {count:,} elements, and the limit is {MOST_CONSTANT_ELEMENTS:,};"
            " make it a parameter"
        )


def check_shape(dims: Sequence[int | None]) -> None:
    if len(dims) > MOST_RANK:
        raise IRError(f"a tensor has rank {len(dims)}, and the limit is {MOST_RANK}")
    if math.prod(extent or 1 for extent in dims) > MOST_ELEMENTS:
        raise IRError(f"a tensor of shape {list(dims)} is above the limit of 2**48 elements")
