"""Functions that are constant between their jumps. Integers are whole already, and stay so."""

from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import each_part, where, widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Unary
from pyir.dialects_td.primitives.rounding import Stepwise, nearest_whole


class TruncOp(Stepwise, name="trunc"):
    """Rounds towards zero."""

    input: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x = self.input
        return where(x < 0, pd.ceil(x), pd.floor(x)) if x.is_float else x


class RintOp(Unary, Stepwise, name="rint"):
    """Rounds to the nearest whole number. Ties go to the even one."""

    def decompose(self) -> Tensor:
        if self.x.is_complex:
            return each_part(pd.rint, self.x)
        return nearest_whole(self.x) if self.x.is_float else self.x


class RoundOp(Unary, Stepwise, name="round"):
    """Rounds floats to `decimals` places. Ties go to the even neighbour."""

    decimals: int = 0

    def decompose(self) -> Tensor:
        if self.x.is_complex:
            return each_part(lambda part: pd.round(part, self.decimals), self.x)
        if not self.x.is_float or self.decimals == 0:
            return pd.rint(self.x)
        x, unit = widen(self.x), float(f"1e{abs(self.decimals)}")
        if self.decimals > 0:
            whole = nearest_whole(x * unit)
            rounded = whole / unit
        else:
            whole = nearest_whole(x / unit)
            rounded = where(whole.equals(0), whole, whole * unit)
        # What overflows on the way has no digits to lose.
        return where(pd.isfinite(whole), rounded, x).astype(self.x.dtype)


def _direction(z: Tensor) -> Tensor:
    real, imag, size = pd.real(z), pd.imag(z), abs(z)

    def of(part: Tensor, other: Tensor) -> Tensor:
        share = where(size.equals(0), 0, part / where(size.equals(0), 1, size))
        return where(pd.isinf(part) & ~pd.isinf(other), pd.sign(part), share)

    return pd.complex(of(real, imag), of(imag, real))


class SignOp(Unary, Stepwise, name="sign"):
    """-1, 0 or 1, and NaN for NaN. For a complex x other than 0 it is x / |x|."""

    def decompose(self) -> Tensor:
        if self.x.is_complex:
            return _direction(self.x)
        return where(self.x > 0, 1, where(self.x < 0, -1, self.x))


class HeavisideOp(Binary, name="heaviside"):
    """1 where x is positive, y where x is 0, and 0 elsewhere."""

    def decompose(self) -> Tensor:
        return where(self.x.equals(0), self.y, (self.x > 0).astype(self.x.dtype))


for _pure in (TruncOp, RintOp, RoundOp):
    declare_in_place(_pure)
