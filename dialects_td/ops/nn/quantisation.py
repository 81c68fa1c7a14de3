"""Symmetric quantisation. A scale is the magnitude that becomes the highest level."""

from iree.compiler import ir

from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import axis_of, flat, reduce, reshape, where, widen, with_axis
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary, clamp
from pyir.dialects_td.primitives.rounding import nearest_whole

# The highest levels that mean an 8-bit float, each with its mantissa bits and its least exponent.
_FLOAT8 = {448: (3, -6), 57344: (2, -14)}


def _highest_level(bit_length: int) -> int:
    require(int(1 < bit_length <= 32), "bit_length must be from 2 to 32")
    return 2 ** (bit_length - 1) - 1


def _per_channel(scale: Tensor, x: Tensor, axis: int) -> Tensor:
    """`scale`, laid out to broadcast. A negative axis means one scale for all of x."""
    if axis < 0:
        same(scale.size, 1, "there must be one scale")
        return reshape(scale, ())
    require(int(axis < x.rank), f"quant_axis {axis} is out of range for rank {x.rank}")
    same(scale.size, x.shape[axis], "there must be a scale for each channel")
    return reshape(scale, with_axis((1,) * x.rank, axis, x.shape[axis]))


def _levels(x: Tensor, scale: Tensor, highest: int, round_type: int) -> Tensor:
    """Type 0 rounds ties to even and then clips. Others clip first, and round ties outwards."""
    x = widen(x)
    scale = scale.astype(x.dtype)
    # Paddle's order of operations, since the last bit decides a tie.
    factor = highest * (1 / where(scale <= 1e-30, scale + 1e-6, scale))
    if round_type != 0:
        return nearest_whole(factor * clamp(x, -scale, scale), ties_to_even=False)
    if highest not in _FLOAT8:
        return clamp(nearest_whole(factor * x), -highest - 1, highest)
    (bits, least), level = _FLOAT8[highest], clamp(factor * x, -highest, highest)
    step = 2.0 ** (pd.floor(pd.log2(abs(level.detach()))).maximum(least) - bits)
    return nearest_whole(level / step) * step


def _largest(x: Tensor, axis: int = -1) -> Tensor:
    """The largest magnitude of each channel or, for a negative axis, of all."""
    return flat(reduce(abs(x.detach()), "max", (i for i in range(x.rank) if i != axis)))


class Observer(PdOp):
    in_accum: Tensor | None
    in_state: Tensor | None

    @classmethod
    def overwrites(cls, view: ir.OpView) -> dict[str, str]:
        if view.is_test:
            return {}
        return {a: b for a, b in cls.in_place_map.items() if getattr(view, b) is not None}

    def kept(self, scale: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The state, the sum and the scale of a use that observes nothing."""
        state, total = (
            scalar(0, scale.dtype) if x is None else x for x in (self.in_state, self.in_accum)
        )
        return state, total, scale

    def observed(self, x: Tensor, rate: float) -> tuple[Tensor, Tensor, Tensor]:
        """The same after x has entered the moving average of the largest magnitudes."""
        if self.in_accum is None or self.in_state is None:
            raise IRError("training needs in_accum and in_state")
        state, total = rate * self.in_state + 1, rate * self.in_accum + reshape(_largest(x), ())
        return state, total, reshape(total / state, [1])


class LinearOperands(PdOp):
    x: Tensor
    scale: Tensor
    zero_point: Tensor | None


class Linear(LinearOperands, Observer):
    """As in Paddle, `zero_point` and `qmin` are only recorded for other runtimes."""

    quant_axis: int = 0
    bit_length: int = 8
    qmin: int | None
    qmax: int | None
    round_type: int = 0
    is_test: bool = True
    only_observer: bool = False
    y: Result[Tensor]
    out_state: Result[Tensor]
    out_accum: Result[Tensor]
    out_scale: Result[Tensor]

    @property
    def highest(self) -> int:
        return _highest_level(self.bit_length) if self.qmax is None else self.qmax


class QuantizeLinearOp(Linear, name="quantize_linear"):
    """The level of each element, as a float. In training the scale comes from x."""

    def decompose(self) -> tuple[Tensor, ...]:
        x, axis = self.x, self.quant_axis
        require(int(self.round_type in (0, 1)), f"round_type must be 0 or 1, not {self.round_type}")
        if self.is_test:
            state, total, scale = self.kept(self.scale)
        else:
            state, total, scale = (
                self.observed(x, 0.9) if axis < 0 else self.kept(_largest(x, axis))
            )
        if not self.only_observer:
            x = _levels(x, _per_channel(scale, x, axis), self.highest, self.round_type)
        return x.astype(self.x.dtype), state, total, scale


class DequantizeLinearOp(Linear, name="dequantize_linear"):
    """The value of each level, in the dtype of the scale."""

    def decompose(self) -> tuple[Tensor, ...]:
        if self.only_observer:
            return self.x, *self.kept(self.scale)
        scale = widen(_per_channel(self.scale, self.x, self.quant_axis))
        y = self.x.astype(scale.dtype) * scale / self.highest
        return y.astype(self.scale.dtype), *self.kept(self.scale)


class Simulation(Unary):
    """Quantises and dequantises. The gradient passes straight through."""

    def simulate(self, scale: Tensor, axis: int, bit_length: int, round_type: int) -> Tensor:
        scale, highest = widen(_per_channel(scale, self.x, axis)), _highest_level(bit_length)
        return (_levels(self.x, scale, highest, round_type) * scale / highest).astype(self.x.dtype)

    def vjp(self, dout: Tensor | None, *_: Tensor | None) -> Cotangents:
        return {} if dout is None else {"x": lambda: dout}


class FakeQuantizeDequantizeAbsMaxOp(Simulation, name="fake_quantize_dequantize_abs_max"):
    """x at the nearest level, where the scale is its largest magnitude."""

    bit_length: int = 8
    round_type: int = 1
    out_scale: Result[Tensor]

    @property
    def channel_axis(self) -> int:
        return -1

    def decompose(self) -> tuple[Tensor, Tensor]:
        scale = _largest(self.x, self.channel_axis)
        return self.simulate(scale, self.channel_axis, self.bit_length, self.round_type), scale


class FakeChannelWiseQuantizeDequantizeAbsMaxOp(
    FakeQuantizeDequantizeAbsMaxOp, name="fake_channel_wise_quantize_dequantize_abs_max"
):
    """x at the nearest level, where the scale of each channel is its largest magnitude."""

    quant_axis: int = 0

    @property
    def channel_axis(self) -> int:
        return axis_of(self.quant_axis, self.x.rank)


class AveragedOperands(Simulation):
    in_scale: Tensor


class FakeQuantizeDequantizeMovingAverageAbsMaxOp(
    AveragedOperands, Observer, name="fake_quantize_dequantize_moving_average_abs_max"
):
    """x at the nearest level. In training, the scale is a moving average of largest magnitudes."""

    moving_rate: float = 0.9
    bit_length: int = 8
    is_test: bool = False
    round_type: int = 1
    out_scale: Result[Tensor]
    out_state: Result[Tensor]
    out_accum: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        state, total, scale = (
            self.kept(self.in_scale) if self.is_test else self.observed(self.x, self.moving_rate)
        )
        return self.simulate(scale, -1, self.bit_length, self.round_type), scale, state, total


for _pure in (QuantizeLinearOp, DequantizeLinearOp):
    declare_in_place(_pure, out_scale="scale", out_state="in_state", out_accum="in_accum")
declare_in_place(FakeQuantizeDequantizeMovingAverageAbsMaxOp, out_scale="in_scale")
