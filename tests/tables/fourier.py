import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

fft, signal = paddle.fft, paddle.signal
F32 = np.float32


def on_pairs(function):
    """Complex numbers enter and leave a program as pairs of reals."""

    def build(*pairs):
        results = paddle.utils.flatten(function(*map(paddle.as_complex, pairs)))
        return [paddle.as_real(z) if "complex" in str(z.dtype).lower() else z for z in results]

    return build


def pairs(*shape, dtype=np.float64, seed=0):
    return dynamic(normal(*shape, 2, dtype=dtype, seed=seed), *range(len(shape)))


def arithmetic(a, b):
    return [a + b, a - b.conj(), a * b, a / b, -a * 2 + 1, a * (1 + 2j), a @ a.T, a == b]


def movement(z):
    grid = paddle.concat([z, z.flip(0) * 2], 1).reshape([-1, 2]).T
    left, right = paddle.split(z, [2, 2], 1)
    taken = paddle.gather(z, paddle.to_tensor([2, 0, 2]))
    return [grid[:, 1:4], paddle.stack([right, left]), taken, z.tile([2, 1]), z.sum(0), z.mean()]


def casts(z):
    narrow = z.astype("complex64")
    return [
        narrow * z.real().astype("float32"),
        z.real().astype("complex128"),
        z.detach() * z.exp(),
    ]


def spectrogram(x):
    return signal.stft(x, 12, 5, 8).abs()


def stft_by_frames(x, window):
    return paddle.as_real(signal.stft(x, 6, 2, 6, window, False, normalized=True, onesided=False))


def frames(x):
    last, first = signal.frame(x, 4, 3), signal.frame(x, 2, 1, axis=0)
    return [last, first, signal.overlap_add(last, 2), signal.overlap_add(first, 2, axis=0)]


EXTREMES = F32([[3e30, -4e30], [3e-30, 4e-30], [0, 0], [np.inf, 1], [np.nan, 1]])

ROWS = [
    row(
        "complex arithmetic",
        on_pairs(arithmetic),
        dynamic(normal(2, 3, 2), 0),
        dynamic(normal(3, 2)),
    ),
    row(
        "complex parts, magnitude and angle",
        on_pairs(lambda z: [z.abs(), z.angle(), paddle.complex(z.imag(), z.real()[:1])]),
        dynamic(np.concatenate([normal(5, 2, dtype=F32), F32([[0, 0], [-2, 0]])]), 0),
    ),
    row("angle and conj of reals", lambda x: [x.angle(), x.conj()], normal(5)),
    row(
        "complex magnitudes at the extremes",
        on_pairs(lambda z: z.abs().log()),
        dynamic(EXTREMES, 0),
        has_gradient=False,
    ),
    row("complex movement", on_pairs(movement), dynamic(normal(3, 4, 2), 0)),
    row("complex casts", on_pairs(casts), pairs(4), tolerance=1e-6, normwise=True),
    row(
        "fft_c2c in three stages",
        on_pairs(fft.fft),
        dynamic(normal(2, 1200, 2, dtype=F32), 0),
        tolerance=1e-5,
        normwise=True,
    ),
    row("fft_c2c of a prime length", on_pairs(lambda z: fft.ifft(z, axis=0)), pairs(101, 2)),
    row(
        "fft_c2c on two axes",
        on_pairs(lambda z: fft.fftn(z, (5, 1), (2, 0), "ortho")),
        dynamic(normal(3, 2, 4, 2), 1),
    ),
    row(
        "fft_r2c",
        lambda x: paddle.as_real(fft.rfft(x, norm="forward")),
        dynamic(normal(3, 10, dtype=F32), 0),
        normwise=True,
    ),
    row(
        "fft_r2c on two axes",
        lambda x: [paddle.as_real(f(x)) for f in (fft.rfft2, fft.ifft2, fft.ihfft)],
        dynamic(normal(2, 4, 7), 0),
        normwise=True,
    ),
    row("fft_c2r", on_pairs(fft.irfft), dynamic(normal(2, 6, 2), 0), normwise=True),
    row(
        "fft_c2r to odd lengths",
        on_pairs(lambda z: [fft.irfft2(z, (3, 9)), fft.hfft(z, 5, 1, "ortho")]),
        dynamic(normal(2, 3, 4, 2), 0),
        normwise=True,
    ),
    row("frame and overlap_add", frames, normal(3, 2, 11, dtype=F32)),
    row("stft as Paddle saves it", spectrogram, normal(2, 40)),
    row(
        "stft",
        lambda x, window: pd.as_real(pd.stft(x, window, 6, 2, True, False)),
        normal(2, 15),
        normal(6),
        reference=stft_by_frames,
        is_traced=True,
        normwise=True,
    ),
]
