"""Fourier transforms, and the frames of a signal."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pyir.dialects_td.algorithms.fft import (
    fft,
    times_real,
)
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, PdOp, PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    full,
    inverse,
    narrow,
    positions,
    require_rank,
    reshape,
    transpose,
    where,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary


class FourierOp(PrimOp, name="fourier"):
    """The forward transform of each row, unscaled, on real and imaginary parts."""

    real: Tensor
    imag: Tensor
    real_out: Result[Tensor]
    imag_out: Result[Tensor]

    def infer(self) -> tuple[Tensor, Tensor]:
        require_rank(self.real, "real", 2)
        z = pd.complex(self.real, self.imag)
        return pd.real(z), pd.imag(z)

    def decompose(self) -> tuple[Tensor, Tensor]:
        out = fft(pd.complex(self.real, self.imag))
        return pd.real(out), pd.imag(out)

    def vjp(self, dreal: Tensor | None, dimag: Tensor | None) -> Cotangents:
        given = (
            full(self.real.shape, 0, self.real.dtype) if d is None else d for d in (dimag, dreal)
        )
        # The adjoint is the backward transform, which is the forward one with the parts exchanged.
        imag, real = prim.fourier(*given)
        return {"real": lambda: real, "imag": lambda: imag}


class Transform(Unary):
    """`normalization` names the direction that is divided by the length. `ortho` splits it."""

    axes: tuple[int, ...]
    normalization: Literal["backward", "forward", "ortho"] = "backward"
    forward: bool = True

    @property
    def chosen(self) -> list[int]:
        axes = [axis_of(axis, self.x.rank) for axis in self.axes]
        if not axes or not self.x.rank or len(set(axes)) < len(axes):
            raise IRError(f"axes must be distinct axes of {self.x.type}, not {list(self.axes)}")
        return axes

    def along(self, z: Tensor, axes: Sequence[int]) -> Tensor:
        for axis in axes:
            length, order = z.shape[axis], (*with_axis(range(z.rank), axis), axis)
            require(length > 0, "a transform needs at least one point")
            lines = transpose(z, order)
            rows = reshape(lines, [extents.product(lines.shape[:-1]), length])
            if self.forward:
                real, imag = prim.fourier(pd.real(rows), pd.imag(rows))
            else:
                imag, real = prim.fourier(pd.imag(rows), pd.real(rows))
            z = transpose(reshape(pd.complex(real, imag), lines.shape), inverse(order))
            if self.normalization == "ortho":
                z = times_real(z, 1 / pd.sqrt(scalar(length, real.dtype)))
            elif self.normalization == ("forward" if self.forward else "backward"):
                z = times_real(z, 1 / scalar(length, real.dtype))
        return z


class FftC2cOp(Transform, name="fft_c2c"):
    """The Fourier transform of complex numbers along `axes`."""

    def decompose(self) -> Tensor:
        return self.along(self.x, self.chosen)


class FftR2cOp(Transform, name="fft_r2c"):
    """The Fourier transform of reals. `onesided` drops the mirror image along the last axis."""

    onesided: bool = True

    def decompose(self) -> Tensor:
        *others, last = self.chosen
        z = self.along(self.x.astype(dtypes.complex_of(self.x.dtype)), [last])
        if self.onesided:
            z = narrow(z, last, 0, z.shape[last] // 2 + 1)
        return self.along(z, others)


class FftC2rOp(Transform, name="fft_c2r"):
    """The real Fourier transform of a spectrum that lacks its mirror image along the last axis."""

    last_dim_size: int = 0

    api_defaults: ClassVar = {"forward": False}

    def decompose(self) -> Tensor:
        *others, last = self.chosen
        z = self.along(self.x, others)
        length = self.last_dim_size or 2 * (z.shape[last] - 1)
        require(length > 0, "a transform needs at least one point")
        message = "x is too short for last_dim_size: ", z.shape[last], " for ", length
        require(length // 2 < z.shape[last], *message)
        place = positions(length)
        whole = prim.gather(z, [place.minimum(length - place)], last)
        is_mirrored = positions(length, last, z.rank) * 2 > length
        return pd.real(self.along(where(is_mirrored, pd.conj(whole), whole), [last]))


def _frame_places(count: Extent, length: Extent, hop: int, axis: int) -> Tensor:
    """Where each element of each frame lies in the signal. `axis` is the one that counts frames."""
    if axis not in (0, -1):
        raise IRError(f"axis must be 0 or -1, not {axis}")
    require(int(hop > 0), "hop_length must be positive")
    return positions(count, -axis, 2) * hop + positions(length, 1 + axis, 2)


class FrameOp(Unary, name="frame"):
    """Cuts the first or the last axis into frames that may overlap."""

    frame_length: int
    hop_length: int
    axis: int = -1

    def decompose(self) -> Tensor:
        axis = axis_of(self.axis, self.x.rank)
        spare = (self.x.shape or (0,))[axis] - self.frame_length
        is_valid = extents.all_of(spare >= 0, int(self.frame_length > 0))
        message = "frame_length must be from 1 to the length of the signal, which is "
        require(is_valid, message, spare + self.frame_length)
        count = spare // max(self.hop_length, 1) + 1
        places = _frame_places(count, self.frame_length, self.hop_length, self.axis)
        return prim.gather(self.x, [places], axis)


class OverlapAddOp(Unary, name="overlap_add"):
    """Sums frames back into a signal."""

    hop_length: int
    axis: int = -1

    def decompose(self) -> Tensor:
        rank = self.x.rank
        if rank < 2:
            raise IRError(f"x must have rank 2 or more, not {self.x.type}")
        frames = transpose(self.x, (rank - 2, rank - 1, *range(rank - 2))) if self.axis else self.x
        count, length = frames.shape[1::-1] if self.axis else frames.shape[:2]
        places = _frame_places(count, length, self.hop_length, self.axis)
        blank = full([(count - 1) * self.hop_length + length, *frames.shape[2:]], 0, frames.dtype)
        signal = prim.scatter(blank, frames, [places], accumulate=True)
        return transpose(signal, (*range(1, rank - 1), 0)) if self.axis else signal


class StftOp(PdOp, name="stft"):
    """The spectrum of each windowed frame of each row, by frequency and then by frame."""

    x: Tensor
    window: Tensor
    n_fft: int
    hop_length: int
    normalized: bool = False
    onesided: bool = True
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 2)
        same(self.window.size, self.n_fft, "window must have n_fft elements")
        frames = pd.frame(self.x, self.n_fft, self.hop_length)
        frames = frames * reshape(self.window, [self.n_fft, 1])
        return pd.fft_r2c(
            frames, [1], "ortho" if self.normalized else "backward", True, self.onesided
        )
