"""A layer that cannot be computed says why: while tracing if it can, and else when it runs."""

import numpy as np
import pytest
from support import compiled, normal

import pyir
from pyir import pd

IMAGE = pyir.TensorSpec("x", np.dtype("float32"), (2, 4, 5, 6))


def ones(*shape):
    return np.ones(shape, np.float32)


def open_spec(dtype, *shape):
    return pyir.TensorSpec("", np.dtype(dtype), shape)


REFUSALS = {
    "takes 3 channels, not 4": lambda x: pd.conv2d(x, ones(2, 3, 1, 1)),
    "3 channels do not make 2 groups": lambda x: pd.conv2d(x, ones(3, 2, 1, 1), groups=2),
    "smaller than the 7-wide window": lambda x: pd.conv2d(x, ones(2, 4, 7, 1)),
    "strides must be positive": lambda x: pd.pool2d(x, (2, 2), strides=(0, 1)),
    "paddings must have 2 or 4 entries": lambda x: pd.pool2d(x, (2, 2), paddings=(1,)),
    "must have rank 5": lambda x: pd.pool3d(x, (2, 2, 2)),
    "norm_type must not be 0": lambda x: pd.lp_pool2d(x, (2, 2)),
    "output_size does not fit": lambda x: pd.conv2d_transpose(x, ones(4, 1, 1, 1), (9, 9)),
    "scale must be positive": lambda x: pd.bicubic_interp(x, scale=(2.0, -1.0)),
    "4 channels do not make 3 groups": lambda x: pd.group_norm(x, groups=3),
    "must have 6 entries": lambda x: pd.layer_norm(x, ones(5), begin_norm_axis=3),
    "reflection is wider": lambda x: pd.pad3d(x[None], (6, 0, 0, 0, 0, 0), "reflect"),
    "mode must be bilinear or nearest": lambda x: pd.grid_sample(x, ones(2, 1, 1, 2), "bicubic"),
    "5 bins do not fit": lambda x: pd.fractional_max_pool2d(x, (5, 5), (2, 2)),
    "n must be positive and odd": lambda x: pd.lrn(x, n=2),
    "seqlen_k": lambda x: pd.memory_efficient_attention(x, x, x, seqlen_k=np.int32([4, 4])),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refused_while_tracing(message):
    with pytest.raises(pyir.Error, match=message):
        pyir.trace(REFUSALS[message], IMAGE)


def test_a_sequence_longer_than_its_potentials():
    decode = compiled(
        lambda x, lengths: pd.viterbi_decode(x, ones(3, 3), lengths),
        open_spec("float32", None, None, 3),
        open_spec("int64", None),
    )
    with pytest.raises(pyir.Error, match="a length is greater"):
        decode(normal(2, 4, 3, dtype=np.float32), np.array([4, 5]))


def test_a_negative_scale_given_at_run_time():
    resize = compiled(
        lambda x, scale: pd.nearest_interp(x, scale_tensor=scale), IMAGE, open_spec("float32", 1)
    )
    with pytest.raises(pyir.Error, match="sizes must be positive"):
        resize(ones(*IMAGE.shape), -ones(1))
