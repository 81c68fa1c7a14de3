"""The programs and pickles that each release stored still open, and give the right results."""

import pytest
from support import samples
from support.fuzzing import FORMATS

import pyir
from pyir.runtime.manifest import FORMAT_VERSION
from pyir.runtime.targets import PROCESSORS


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return FORMATS / str(request.param)


@pytest.mark.parametrize("name", samples.PROGRAMS)
def test_programs(folder, name):
    program = samples.read_pickle(folder / "programs" / f"{name}.pickle.xz")
    samples.PROGRAMS[name].check(pyir.compile(program))
    for suffix in ("mlir", "mlirbc"):
        loaded = pyir.load(folder / "programs" / f"{name}.{suffix}")
        assert str(loaded) == str(program)
        assert bytes_of(loaded.weights()) == bytes_of(program.weights())


def bytes_of(weights):
    return {name: array.tobytes() for name, array in weights.items()}


def test_a_program_can_be_differentiated(folder):
    program = samples.read_pickle(folder / "programs" / "traced.pickle.xz")
    samples.PROGRAMS["traced_gradient"].check(pyir.compile(pyir.vjp(program)))


def test_a_gradient_can_be_differentiated_again(folder):
    """At 3.5 the function is x ** 4, and a term whose derivative is constant."""
    second = pyir.vjp(pyir.load(folder / "programs" / "traced_gradient.mlir"), "x")
    assert pyir.compile(second)(3.5, 1.0, 0.0, 1.0)[-1] == 12 * 3.5**2


@pytest.mark.parametrize("name", samples.EXECUTABLES)
def test_executables(folder, name):
    file = folder / "executables" / f"{name}.pickle.xz"
    if PROCESSORS[samples.TARGET].is_present:
        samples.EXECUTABLES[name].check(samples.read_pickle(file))
    else:
        with pytest.raises(pyir.LoadError, match="which this processor lacks"):
            samples.read_pickle(file)


def test_settings(folder):
    samples.SETTINGS.check(samples.read_pickle(folder / "settings.pickle.xz"))
