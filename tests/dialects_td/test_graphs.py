"""What the rows of the graph ops cannot hold: distributions, NaN, no edges, and bad indices."""

import itertools

import numpy as np
import pytest
from support import assert_all_close, backward, compiled

import pyir
from pyir import pd

LIST = pyir.TensorSpec("", np.dtype("int64"), (None,))
ROWS = pyir.TensorSpec("", np.dtype("float32"), (None, 2))
NAN, INF = np.nan, np.inf


@pytest.fixture(scope="module")
def receive():
    return backward(lambda x, s, t: pd.send_u_recv(x, s, t, reduce_op="MAX")[0], ROWS, LIST, LIST)


def test_a_maximum_keeps_nan_and_infinity(receive):
    x = np.float32([[1, -INF], [NAN, -INF], [2, 5]])
    results = receive(x, np.int64([0, 1, 2, 1]), np.int64([0, 0, 0, 2]), np.ones_like(x))
    wanted = [[[NAN, 5], [0, 0], [NAN, -INF]], [[0, 0], [2, 1], [0, 1]]]
    assert_all_close(results, np.float32(wanted))


def test_no_edges_give_zeros(receive):
    x, none = np.ones((3, 2), np.float32), np.int64([])
    assert_all_close(receive(x, none, none, x), [0 * x, 0 * x])


@pytest.mark.parametrize(("source", "target"), [(3, 0), (0, 3), (-1, 0)])
def test_an_edge_to_no_node(receive, source, target):
    x = np.ones((3, 2), np.float32)
    with pytest.raises(pyir.Error, match="out of range"):
        receive(x, np.int64([0, source]), np.int64([0, target]), x)


def test_segment_ids_are_checked_and_may_be_empty():
    pool = compiled(lambda x, ids: pd.segment_pool(x, ids, "MEAN")[0], ROWS, LIST)
    assert pool(np.ones((0, 2), np.float32), np.int64([]))[0].shape == (0, 2)
    for ids in ([1, 0], [-1, 0]):
        with pytest.raises(pyir.Error, match="must be sorted"):
            pool(np.ones((2, 2), np.float32), np.int64(ids))


def test_neighbours_are_drawn_without_replacement():
    weights, count = np.float32([1, 2, 5, 2, 7]), 20_000

    def sample(row, colptr, nodes):
        return (
            pd.graph_sample_neighbors(row, colptr, nodes, sample_size=2)[0],
            pd.weighted_sample_neighbors(row, colptr, weights, nodes, sample_size=2)[0],
            pd.graph_sample_neighbors(row, colptr, nodes)[0],
        )

    function, graph = compiled(sample, LIST, LIST, LIST), (np.arange(5), np.int64([0, 4, 5]))
    even, weighted, whole = function(*graph, np.tile([0, 1], count))
    np.testing.assert_array_equal(whole, np.tile(np.arange(5), count))
    for found, chances in ((even, np.full(4, 0.25)), (weighted, weights[:4] / 10)):
        first, second, lone = found.reshape(count, 3).T
        assert (lone == 4).all() and (first != second).all()
        for a, b in itertools.permutations(range(4), 2):
            chance = chances[a] * chances[b] / (1 - chances[a])
            share = np.mean((first == a) & (second == b))
            assert abs(share - chance) < 6 * np.sqrt(chance / count)
    assert all(x.size == 0 for x in function(*graph, np.int64([])))
    with pytest.raises(pyir.Error, match="out of range"):
        function(*graph, np.int64([2]))
    with pytest.raises(pyir.Error, match="colptr must rise"):
        function(graph[0], np.int64([0, 4, 6]), np.int64([1]))
