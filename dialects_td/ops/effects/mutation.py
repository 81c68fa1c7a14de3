"""Copies, aliases and whole-tensor assignments."""

from pyir.dialects_td.core.declaration import (
    Cotangents,
    CustomVjp,
    ForwardOnly,
    PrimOp,
    declare_in_place,
)
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.creation import HasValues
from pyir.dialects_td.primitives.elementwise import Unary


class AssignOp(Unary, name="assign"):
    """A copy of x."""

    def decompose(self) -> Tensor:
        return self.x


class ShareDataOp(Unary, name="share_data", traits=[ForwardOnly]):
    """`detach`: the same elements, with no gradient."""

    def decompose(self) -> Tensor:
        return self.x


class MemcpyOp(AssignOp, name="memcpy", traits=[ForwardOnly]):
    """A copy of x. A program runs on one device, so the place makes no difference."""

    dst_place_type: int = 0

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout}


class MemcpyToHostOp(MemcpyOp, name="memcpy_d2h"):
    """A copy of x, which Paddle makes from the device to the host."""


class MemcpyToDeviceOp(MemcpyOp, name="memcpy_h2d"):
    """A copy of x, which Paddle makes from the host to the device."""


class AssignOutOp(PrimOp, name="assign_out"):
    """The new value of `output`, which is x."""

    x: Tensor
    output: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return self.x


class AssignValueOutOp(PrimOp, HasValues, name="assign_value", traits=[ForwardOnly]):
    """The new value of `output`, which is a constant."""

    output: Tensor
    shape: tuple[int, ...]
    dtype: DType
    values: tuple[float, ...]
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.assign_value(self.shape, self.dtype, self.values)


class ReplaceDataOp(PrimOp, name="replace_data", traits=[CustomVjp]):
    """x after a write through a detached alias: the elements of `data`, and x's own gradient."""

    x: Tensor
    data: Tensor
    out: Result[Tensor]

    has_complex_vjp = True

    def decompose(self) -> Tensor:
        return self.data

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout}


ShareDataInPlaceOp = declare_in_place(ShareDataOp)
declare_in_place(AssignOutOp, out="output")
declare_in_place(AssignValueOutOp)
declare_in_place(AssignOp)
