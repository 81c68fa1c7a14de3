"""Layers and losses where Paddle is no oracle: at random, at infinity, and on bad input."""

import numpy as np
import pytest
from support import assert_all_close, assert_close, backward, compiled, normal

import pyir
from pyir import pd
from pyir.dialects_td.algorithms.polygons import polygon_iou


def test_ctc_with_impossible_classes_and_nan_in_its_padding():
    x = np.zeros((3, 1, 3))
    x[0, 0, 1], x[:, 0, 2], x[2] = -np.inf, -np.inf, np.nan
    inputs = [x, np.int32([[1, -1]]), np.int64([2]), np.int64([1])]
    function = backward(lambda *inputs: pd.warpctc(*inputs)[0], *inputs)
    # The one path is a blank, which is certain, and then the label.
    gradient = np.array([[[0, 0, 0]], [[0.5, -0.5, 0]], [[0, 0, 0]]])
    seed = np.ones((1, 1))
    assert_all_close(function(*inputs, seed), [seed * np.log(2), gradient], normwise=True)
    for i, bad, message in [(1, 3, "out of range"), (2, 4, "logits_length"), (3, -1, "labels_len")]:
        with pytest.raises(pyir.Error, match=message):
            function(*inputs[:i], np.full_like(inputs[i], bad), *inputs[i + 1 :], seed)


def test_gather_tree_checks_the_parents_that_it_follows():
    ids = np.arange(4).reshape(2, 1, 2)
    function = compiled(pd.gather_tree, ids, ids)
    assert function(ids, np.int64([[[-1, 9]], [[1, 1]]]))[0].tolist() == [[[1, 1]], [[2, 3]]]
    with pytest.raises(pyir.Error, match="out of range"):
        function(ids, np.int64([[[0, 0]], [[0, 2]]]))


def test_polygons_that_lie_apart_or_touch_share_nothing():
    diamond = np.float32([0, 1, 1, 0, 2, 1, 1, 2])
    steps = [(1, 0), (0, 0), (1, 1), *((x, 7.3) for x in np.linspace(0, 2, 20))]
    moved = diamond + np.tile(np.float32(steps), 4)
    (found,) = compiled(lambda x: polygon_iou(x[1:2], x), moved)(moved)
    assert_close(found, np.float32([1 / 7, 1, *[0] * 21]))


def test_fractional_bins_are_drawn_on_each_call():
    x = np.arange(11, dtype=np.float32).reshape(1, 1, 1, 11)
    pool = compiled(lambda x: pd.fractional_max_pool2d(x, (1, 4))[0], x)
    ends = np.array([pool(x)[0].ravel() for _ in range(60)]) + 1
    assert len(np.unique(ends, axis=0)) > 1
    assert set(np.diff(ends, prepend=0).flat) == {2, 3}


def test_a_fixed_seed_repeats_the_dropout_of_attention():
    x = normal(1, 300, 1, 4, dtype=np.float32)

    def attend(x, seed):
        return pd.flash_attn(x, x, x, seed, None, 0.25, return_softmax=True)[:2]

    function = compiled(attend, x, np.int64([0, 0]))
    (out, weights), same, other = (function(x, np.int64([7, n])) for n in (0, 0, 1))
    assert_all_close(same, [out, weights])
    assert not np.array_equal(other[1], weights)
    weights = weights[0, 0, :300, :300]
    assert abs(np.mean(weights < 0) - 0.25) < 0.01
    assert not np.array_equal(weights[:44] < 0, weights[256:] < 0)
    assert_close(out[0, :, 0], np.maximum(weights, 0) @ x[0, :, 0] / 0.75, normwise=True)
