"""Kernels that read every other element, or write two tensors side by side."""

import numpy as np
import pytest
from support import assert_all_close, compiled, normal

import pyir
from pyir import pd
from pyir.runtime.targets import TARGETS


def shuffled(x, stack):
    even, odd = x[:, 0:-1:2], x[:, 1::2]
    return stack([even * odd, even - odd], -1), stack([odd, odd * 0 + 1], -1), x[:, ::2] + 1


@pytest.mark.parametrize("target", [x for x in ("avx2", "avx512", "neon") if TARGETS[x].is_present])
def test_every_length_around_a_vector(target):
    function = compiled(lambda x: shuffled(x, pd.stack), pyir.f32[3, None], target=target)
    for x in (normal(3, length, dtype=np.float32) for length in range(1, 70)):
        assert_all_close(function(x), shuffled(x, np.stack), tolerance=1e-6)


def test_one_kernel_gives_both_parts():
    z = normal(5, 37, dtype=np.complex128)
    function = compiled(lambda z: np.exp(z) * z, z, profile=True)
    assert_all_close(function(z), [np.exp(z) * z])
    assert len(function.profile()) == 1
