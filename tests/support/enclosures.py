"""NumPy results in float64, each with a bound on the error that float32 arithmetic may make.

The bound holds for each element alone, so a small result beside a huge one is still checked. An
infinite bound marks an element that rounding could decide, as when a sum may overflow.
"""

from dataclasses import dataclass

import numpy as np

F32 = np.finfo(np.float32)
EPSILON, LARGEST, SMALLEST = float(F32.eps), float(F32.max), float(F32.smallest_subnormal)
# Of the sum of the terms' magnitudes, however many there are. Winograd's method needs the second.
SUM_ERROR, CONVOLUTION_ERROR = 2e-5, 2e-4


@dataclass
class Enclosure:
    value: np.ndarray
    error: np.ndarray

    @classmethod
    def exact(cls, array):
        return cls(np.asarray(array, np.float64), np.zeros(np.shape(array)))

    @property
    def size(self):
        """The magnitudes of the finite elements. Others make a result special anyway."""
        return np.where(np.isfinite(self.value), abs(self.value), 0)

    @property
    def may_be_zero(self):
        return (self.error > 0) & (self.error >= abs(self.value))

    def moved(self, move):
        return Enclosure(move(self.value), move(self.error))

    def mismatches(self, found):
        is_same = (found == self.value) | (np.isnan(found) & np.isnan(self.value))
        return ~(is_same | (abs(found - self.value) <= self.error) | np.isinf(self.error))


def rounded(value, error, ulps=1):
    size = np.where(np.isfinite(value), abs(value), 0)
    error = error + ulps * (EPSILON * size + SMALLEST)
    return Enclosure(value, np.where(size + error < LARGEST, error, np.inf))


def add(x, y):
    return rounded(x.value + y.value, x.error + y.error)


def multiply(x, y):
    error = x.size * y.error + y.size * x.error + x.error * y.error
    is_open = (np.isinf(x.value) & y.may_be_zero) | (np.isinf(y.value) & x.may_be_zero)
    return rounded(x.value * y.value, np.where(is_open, np.inf, error))


def contraction(function, x):
    """For a function whose slope is at most 1."""
    return rounded(function(x.value), x.error, ulps=4)


def maximum(x, y):
    return Enclosure(np.maximum(x.value, y.value), np.maximum(x.error, y.error))


def where_positive(test, x, y):
    holds = test.value > 0
    error = np.where(test.may_be_zero, np.inf, np.where(holds, x.error, y.error))
    return Enclosure(np.where(holds, x.value, y.value), error)


def summed(total, x):
    """`total` adds elements up, as a sum, a running sum or a mean does."""
    size = total(x.size)
    error = np.where(size < LARGEST / 2**24, total(x.error) + SUM_ERROR * size, np.inf)
    return rounded(total(x.value), error)


def product(times, x, weights, share=SUM_ERROR):
    """`times` is linear in both arguments. The weights are exact, finite and not zero."""
    size = times(x.size, abs(weights))
    flushed = times(np.full(x.value.shape, float(F32.tiny)), abs(weights) + 1)
    error = times(x.error, abs(weights)) + flushed + share * size
    return rounded(times(x.value, weights), np.where(size < LARGEST, error, np.inf))


def softmax(x):
    peak = x.value.max(-1, keepdims=True)
    powers = np.exp(x.value - peak)
    value = powers / powers.sum(-1, keepdims=True)
    # Elements far below the peak give 0, whatever their error is.
    matters = ~(x.value + x.error < peak - 200) | np.isinf(x.error)
    shift = np.where(matters, x.error + EPSILON * np.minimum(abs(x.value - peak), 200), 0)
    shift = np.where(np.isnan(shift), x.error, shift).max(-1, keepdims=True)
    error = np.where(shift < 0.1, np.nan_to_num(value) * (3 * shift + SUM_ERROR), np.inf)
    return rounded(value, error, ulps=4)
