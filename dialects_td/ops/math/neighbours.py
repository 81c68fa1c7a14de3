"""The step from one float to the next."""

import math

from pyir.dialects_td.core.declaration import ForwardOnly
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.bits import bits_of
from pyir.dialects_td.primitives.elementwise import Binary


class NextafterOp(Binary, name="nextafter", traits=[ForwardOnly]):
    """The float next to x in the direction of y."""

    def decompose(self) -> Tensor:
        x, y = promote(self.x, self.y)
        if not x.is_float:
            raise IRError(f"needs tensors of floats, not {x.type}")
        # Integers are compared, since a device may take subnormal numbers for zero.
        bits, goal, sign = bits_of(x), bits_of(y), -(2 ** (8 * x.dtype.itemsize - 1))
        here, there = (where(z < 0, sign - z, z) for z in (bits, goal))
        moved = where((here < there).equals(here > 0), bits + 1, bits - 1)
        moved = where(here.equals(there), goal, where(here.equals(0), (goal & sign) + 1, moved))
        return where(pd.isnan(x) | pd.isnan(y), math.nan, prim.bitcast(moved, x.dtype))
