"""A check that fails gives the numbers that the call had, in every form of the code."""

import pytest

import pyir
from pyir import f32, i64, pd


@pytest.fixture(params=["resident", "hosted", "file", "hosted file"])
def build(request, tmp_path):
    def build(program):
        resident = "hosted" not in request.param
        if "file" in request.param:
            pyir.compile_to_file(program, tmp_path / "m.vmfb", resident=resident)
            return pyir.load_compiled(tmp_path / "m.vmfb", threads=1)
        return pyir.compile(program, threads=1, resident=resident)

    return build


def test_an_array_gives_the_index_and_its_length(build):
    def f(x, n, i):
        items = pd.fori_loop(0, n, lambda _, xs: pd.array_write(xs, x), pd.create_array("float32"))
        return pd.array_read(items, i)

    function = build(pyir.trace(f, f32, i64, i64))
    for n, i in [(3, 3), (5, 2**40)]:
        with pytest.raises(pyir.ExecutionError, match=rf"array_read .*no item {i} among {n}$"):
            function(1.0, n, i)
    assert function(7.0, 3, 2) == (7,)
