"""The step from one float to the next."""

from pyir.dialects_td.core.declaration import ForwardOnly
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import prim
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
        # The bits count magnitudes. A zero first takes the sign of y, and then grows.
        bits = bits_of(x)
        zero = bits_of(y) & -(2 ** (8 * x.dtype.itemsize - 1))
        moved = where(x.equals(0), zero + 1, where((x < y).equals(x > 0), bits + 1, bits - 1))
        is_apart = (x < y) | (x > y)
        return where(is_apart, prim.bitcast(moved, x.dtype), where(x.differs(x), x, y))
