"""Vulkan code runs here, on lavapipe if there is no GPU. CUDA code is compiled."""

import subprocess
import sys

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, normal
from support.recorded import Case

import pyir
from pyir import f32, f64, i64, pd
from pyir.cli import main

SAMPLE = [
    "dense_conv_net",
    "dense_float64_kernel",
    "dense_int_bool",
    "flow_while_data_dependent",
    "array_push_pop",
]


@pytest.fixture(scope="module")
def vulkan():
    try:
        return compiled(lambda x: x * 2, f32[None], device="vulkan")
    except pyir.DeviceError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", SAMPLE)
def test_vulkan_agrees_with_paddle(vulkan, name):
    case = Case(name)
    if case.wrt:
        case.check_backward(pyir.compile(case.backward(), "vulkan"))
    else:
        case.check_forward(pyir.compile(case.program, "vulkan"))


def test_odd_powers_keep_their_sign(vulkan):
    x, y = np.array([[2.5], [-3]]), np.array([-3.0, -1, 1, 2])
    assert_all_close([pyir.jit(pd.elementwise_pow, device="vulkan")(x, y)], [x**y])


def test_integers_become_bfloat16(vulkan):
    narrowed = pyir.jit(lambda x: x.astype("bfloat16"), device="vulkan")(np.int32([-3, 257, 259]))
    assert np.asarray(narrowed).tolist() == [-3, 256, 260]


def test_a_carry_may_start_empty(vulkan):
    def grown(x, n):
        return pd.fori_loop(0, n, lambda i, y: pd.concat([y, y.sum()[None] + 1]), x)

    function = compiled(grown, f32[None], i64, device="vulkan")
    assert_all_close(function(np.zeros(0, "f"), 3), np.float32([[1, 2, 4]]))


def test_a_result_outlives_the_last_executable_of_a_process(vulkan):
    code = "import numpy, pyir; y = pyir.jit(lambda x: x * 2, device='vulkan')(numpy.float32(2))"
    code += "; import gc; gc.collect(); assert numpy.asarray(y) == 4; del y"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_results_stay_on_the_device(vulkan):
    (doubled,) = vulkan(np.float32([1, 2]))
    assert (doubled.device, doubled.shape) == ("vulkan:0", (2,))
    assert_all_close([*vulkan(doubled), doubled + 1], np.float32([[4, 8], [3, 5]]))
    assert np.asarray(vulkan(np.zeros(0, "f"))[0]).shape == (0,)
    assert_all_close(compiled(lambda x: x + 1, f32[2])(doubled), np.float32([[3, 5]]))


def test_long_sums_products_and_scatters(vulkan):
    assert (
        np.asarray(compiled(lambda x: x.sum(), f32[None], device="vulkan")(np.ones(10**7, "f"))[0])
        == 10**7
    )

    def f(table, rows, x):
        return pd.embedding(rows, table).T @ x

    function = backward(f, f32[3, 2], i64[None], f32[None, 2], wrt="table", device="vulkan")
    for count in (6, 90_000):
        rows, ones = np.arange(count) % 3, np.ones((count, 2), "f")
        expected = [np.full((2, 2), count, "f"), np.full((3, 2), count // 3 * 2, "f")]
        assert_all_close(function(ones[:3], rows, ones, ones[:2]), expected)


def test_errors_and_random_values_are_those_of_the_cpu(vulkan):
    program = pyir.trace(
        lambda x, i: pd.gather(x, i) + pd.gaussian([2], dtype="float64"), f64[3], i64[2]
    )
    on_cpu, on_gpu = (pyir.compile(program, device, seed=1) for device in ("cpu", "vulkan"))
    with pytest.raises(pyir.ExecutionError, match=r"pd\.gather .*out of range"):
        on_gpu(normal(3), [0, 3])
    on_gpu.seed(1)
    assert_all_close(on_gpu(normal(3), [2, 0]), on_cpu(normal(3), [2, 0]))


@pytest.mark.parametrize("name", ["dense_conv_net", "flow_adaptive_ode"])
def test_cuda_compiles_without_a_gpu(name, tmp_path):
    pyir.compile_to_file(Case(name).backward(), tmp_path / "m.vmfb", "cuda", target="sm_80")
    assert b".target sm_80" in (tmp_path / "m.vmfb").read_bytes()
    with pytest.raises(pyir.DeviceError, match="is for cuda, and cannot run on cpu"):
        pyir.load_compiled(tmp_path / "m.vmfb", device="cpu")


@pytest.mark.parametrize("device", ["cuda:99", "vulkan:99"])
def test_a_missing_device_is_an_error(device):
    with pytest.raises(pyir.DeviceError, match=device.partition(":")[0]):
        compiled(lambda x: x, f32, device=device)


def test_devices_are_listed(vulkan, capsys):
    assert main(["devices"]) == 0
    assert {"cpu", "vulkan:0"} < {line.split()[0] for line in capsys.readouterr().out.splitlines()}
