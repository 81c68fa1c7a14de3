"""An executable keeps a large weight only in the form that its kernels read."""

import copy
import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from support import assert_all_close, normal

import pyir
from pyir import f32, i64, pd

SHAPES = {
    "filter": (300, 200, 1, 1),
    "scale": (300,),
    "head": (300, 500),
    "table": (400, 200),  # It is read as it lies, and also multiplied.
}
TOKENS = np.array([5, 399, 0, 17])


def weights(seed):
    return {name: normal(*shape, dtype="float32", seed=seed) for name, shape in SHAPES.items()}


def expected(filter, scale, head, table):
    x = table[TOKENS]
    return [np.maximum(x @ filter[..., 0, 0].T * scale, 0) @ head, x @ table.T]


def network():
    def forward(tokens):
        filter, scale, head, table = (
            pd.builtin.parameter(name, like=[pd.full(list(shape), 0, "float32")])
            for name, shape in SHAPES.items()
        )
        x = pd.embedding(tokens, table)
        y = pd.relu(pd.conv2d(x[..., None, None], filter) * scale[:, None, None])
        return y[..., 0, 0] @ head, x @ table.T

    program = pyir.trace(forward, i64[None])
    program.parameters.update(weights(0))
    return program


@pytest.mark.parametrize("form", ["resident", "hosted", "file"])
def test_each_can_be_replaced_alone(form, tmp_path):
    if form == "file":
        pyir.compile_to_file(network(), tmp_path / "m.vmfb")
        function = pyir.load_compiled(tmp_path / "m.vmfb")
    else:
        function = pyir.compile(network(), resident=form == "resident")
    present = weights(0)
    for name, array in weights(1).items():
        present[name] = array.copy()
        function.set_parameters({name: array})
        array[...] = np.nan
        assert_all_close(function(TOKENS), expected(**present), name, normwise=True)
    with pytest.raises(pyir.ArgumentError, match="'scale' must be float32"):
        function.set_parameters(weights(2) | {"scale": np.zeros(3)})
    twin = pickle.loads(pickle.dumps(function))
    assert_all_close(function(TOKENS), expected(**present), normwise=True)
    del function
    gc.collect()
    twin.set_parameters({"scale": 2 * present["scale"]})
    assert_all_close(
        twin(TOKENS), expected(**present | {"scale": 2 * present["scale"]}), normwise=True
    )


def test_loading_never_holds_them_twice(tmp_path):
    layers = [normal(512, 512, dtype="float32", seed=n) / 20 for n in range(16)]

    def forward(x):
        for layer in layers:
            x = x @ layer
        return x

    pyir.trace(forward, f32[None, 512]).save(tmp_path / "model.json")
    pyir.compile(tmp_path)  # The compiler's memory is not measured.
    tracemalloc.start()
    function = pyir.compile(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 < peak / sum(layer.nbytes for layer in layers) < 1.25
    x = normal(3, 512, dtype="float32")
    assert_all_close(function(x), [forward(x)], normwise=True)


def test_a_copy_outlives_the_compiled_file_that_it_came_from(tmp_path):
    pyir.compile_to_file(network(), tmp_path / "m.vmfb")
    function = copy.copy(pyir.load_compiled(tmp_path / "m.vmfb"))
    gc.collect()
    litter = [np.full((tmp_path / "m.vmfb").stat().st_size, 255, np.uint8) for _ in range(4)]
    assert_all_close(function(TOKENS), expected(**weights(0)), normwise=True)
    del litter
