"""Loops to differentiate, each written once for any array library `xp`.

A workload's step takes the carry, the weights and the trip's input, and gives the next carry and
perhaps a value to keep. The loss sums the last carry and the squares of what was kept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Workload:
    step: Callable[..., tuple[list[Any], Any]]
    trips: int
    carry: list[Shape]
    weights: list[Shape]
    input: Shape | None = None
    dtype: str = "float32"


def rnn(xp, carry, weights, x):
    return [xp.tanh(carry[0] @ weights[0] + x)], None


def gru(xp, carry, weights, x):
    (h,), (w, u, b) = carry, weights
    (xr, xz, xn), (hr, hz, hn) = xp.split(x @ w + b, 3), xp.split(h @ u, 3)
    keep = xp.sigmoid(xz + hz)
    return [keep * h + (1 - keep) * xp.tanh(xn + xp.sigmoid(xr + hr) * hn)], None


def lstm(xp, carry, weights, x):
    (h, c), (w, u, b) = carry, weights
    enter, forget, new, leave = xp.split(x @ w + h @ u + b, 4)
    c = xp.sigmoid(forget) * c + xp.sigmoid(enter) * xp.tanh(new)
    return [xp.sigmoid(leave) * xp.tanh(c), c], None


def _runge_kutta(slope, state, h):
    def moved(slopes, by):
        return slope(*(y + by * k for y, k in zip(state, slopes, strict=True)))

    a = slope(*state)
    d = moved(c := moved(b := moved(a, h / 2), h / 2), h)
    return [
        y + h / 8 * (p + 3 * q + 3 * r + s) for y, p, q, r, s in zip(state, a, b, c, d, strict=True)
    ]


def pendulum(xp, carry, weights, x):
    def slope(angle, speed):
        return speed, -xp.sin(angle) - weights[0] * weights[0] * speed / 8

    return _runge_kutta(slope, carry, 1 / 512), None


def neural_ode(xp, carry, weights, x):
    return _runge_kutta(lambda y: [xp.tanh(y @ weights[0]) @ weights[1]], carry, 1 / 64), None


def stencil(xp, carry, weights, x):
    """Diffusion with a reaction, on a ring."""
    (u,) = carry
    left, right = xp.concat([u[-1:], u[:-1]]), xp.concat([u[1:], u[:1]])
    return [u + 0.25 * (left + right - 2 * u) + u * (weights[0] - u * u) / 64], None


def sinkhorn(xp, carry, weights, x):
    row = -xp.logsumexp(carry[0] - weights[0], 1)
    return [-xp.logsumexp(row - weights[0], 0)], None


def fixed_point(xp, carry, weights, x):
    return [xp.tanh(0.5 * carry[0] @ weights[0] + weights[1])], None


def decoder(xp, carry, weights, x):
    """Feeds its soft choice back, and keeps the scores of each trip in an array."""
    (h,), (u, head, embedding) = carry, weights
    scores = h @ head
    return [xp.tanh(h @ u + xp.softmax(scores) @ embedding)], scores


def _cell(step, gates, trips, batch, width):
    weights = [(width, gates * width)] * 2 + [(gates * width,)]
    return Workload(step, trips, [(batch, width)] * (gates - 2), weights, (batch, width))


TUNED_ON = {
    "rnn 1x16": Workload(rnn, 2000, [(1, 16)], [(16, 16)], (1, 16)),
    "gru 16x64": _cell(gru, 3, 300, 16, 64),
    "lstm 1x128": _cell(lstm, 4, 300, 1, 128),
    "lstm 64x256": _cell(lstm, 4, 50, 64, 256),
    "pendulum, f64": Workload(pendulum, 2000, [(), ()], [()], dtype="float64"),
    "neural ode 32x16": Workload(neural_ode, 200, [(32, 16)], [(16, 64), (64, 16)]),
    "stencil 4096": Workload(stencil, 500, [(4096,)], [(4096,)]),
    "sinkhorn 128x128": Workload(sinkhorn, 100, [(1, 128)], [(128, 128)]),
    "fixed point 32x128": Workload(fixed_point, 100, [(32, 128)], [(128, 128), (32, 128)]),
    "decoder 4x64": Workload(decoder, 200, [(4, 64)], [(64, 64), (64, 200), (200, 64)]),
}


def forward_algorithm(xp, carry, weights, x):
    return [xp.logsumexp(carry[0].T + weights[0], 0) + x], None


def attention(xp, carry, weights, x):
    (h,), (memory, u) = carry, weights
    return [xp.tanh((xp.softmax(h @ memory.T) @ memory + x) @ u)], h


def oscillators(xp, carry, weights, x):
    (phase,) = carry
    pull = xp.sum(weights[0] * xp.sin(phase - phase.T), 0)
    return [phase + (weights[1] + pull) / 64], None


def normalised(xp, carry, weights, x):
    y = carry[0] @ weights[0] + x
    y = y - xp.sum(y, 1) / y.shape[1]
    return [xp.tanh(y / xp.sqrt(xp.sum(y * y, 1) + 1))], None


NOT_TUNED_ON = {
    "gru 7x45": _cell(gru, 3, 333, 7, 45),
    "hidden Markov 37": Workload(forward_algorithm, 401, [(1, 37)], [(37, 37)], (1, 37)),
    "attention 5x51": Workload(attention, 151, [(5, 51)], [(83, 51), (51, 51)], (5, 51)),
    "oscillators 29, f64": Workload(
        oscillators, 299, [(1, 29)], [(29, 29), (1, 29)], dtype="float64"
    ),
    "normalised rnn 13x99": Workload(normalised, 211, [(13, 99)], [(99, 99)], (13, 99)),
}
