"""The types of the builders' arguments, under the names that signatures and stubs show."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pyir.dialects_td.core.extents import Symbolic
from pyir.dialects_td.core.values import Tensor

# These are known when the program is built.
Integer: TypeAlias = int | np.integer
Real: TypeAlias = float | np.number
Integers: TypeAlias = Sequence[Integer] | np.ndarray
Reals: TypeAlias = Sequence[Real | complex] | np.ndarray
DTypeLike: TypeAlias = str | type | np.dtype

# These may be known only at run time.
IntLike: TypeAlias = Integer | Symbolic | Tensor
IntsLike: TypeAlias = IntLike | Sequence[IntLike] | np.ndarray
NumberLike: TypeAlias = Real | complex | Tensor
# A list may be nested. A `Sequence` would let strings in.
TensorLike: TypeAlias = (
    Tensor | complex | Symbolic | np.ndarray | np.generic | list[Any] | tuple[Any, ...]
)
