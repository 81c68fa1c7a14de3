"""`pyir.inference`, beside `paddle.inference`."""

import numpy as np
import pytest
from support import CASES, assert_all_close
from support.recorded import Case

import pyir
from pyir import inference

FOLDER = CASES / "flow_gru_cell"


def script(api, arrays):
    config = api.Config(str(FOLDER / "model.json"), str(FOLDER / "model.pdiparams"))
    config.disable_gpu()
    config.disable_glog_info()
    config.switch_ir_optim(False)
    config.set_cpu_math_library_num_threads(1)
    predictor = api.create_predictor(config).clone()
    names = predictor.get_input_names(), predictor.get_output_names()
    for name, array in zip(names[0], arrays, strict=True):
        handle = predictor.get_input_handle(name)
        handle.reshape(array.shape)
        handle.copy_from_cpu(given := array.copy())
        given[...] = 0
    predictor.run()
    outputs = list(map(predictor.get_output_handle, names[1]))
    outputs[0].copy_to_cpu()[...] = 0
    return names, [(x.shape(), x.type().name) for x in outputs], [x.copy_to_cpu() for x in outputs]


@pytest.fixture(scope="module")
def run():
    case = Case("flow_gru_cell")
    return [[case.runs[1][key] for key in keys] for keys in (case.inputs, case.outputs)]


def test_one_script_on_both(run):
    pytest.importorskip("paddle")
    *ours, results = script(inference, run[0])
    *theirs, expected = script(pytest.importorskip("paddle.inference"), run[0])
    assert ours == theirs
    assert_all_close(results, expected)


def test_a_folder_a_prefix_or_a_compiled_file(run, tmp_path):
    pyir.compile_to_file(pyir.load(FOLDER), tmp_path / "m.vmfb")
    for arguments in ([FOLDER], [FOLDER, "model"], [tmp_path / "m.vmfb"]):
        predictor = inference.PredictorPool(inference.Config(*arguments), 2).retrieve(1)
        assert_all_close(predictor.run(run[0]), run[1])


def test_mistakes_and_options_that_would_change_results():
    config = inference.Config(FOLDER)
    assert not hasattr(config, "enable_tensorrt_engine")
    with pytest.raises(pyir.UnsupportedError, match="enable_mkldnn_bfloat16"):
        config.enable_mkldnn_bfloat16()
    with pytest.raises(pyir.UnsupportedError, match="Half"):
        config.enable_use_gpu(100, 0, inference.PrecisionType.Half)
    predictor = inference.create_predictor(config)
    with pytest.raises(pyir.ArgumentError, match="'x0' has no value yet"):
        predictor.run()
    with pytest.raises(pyir.ArgumentError, match="no input 'image', only x0"):
        predictor.get_input_handle("image")
    with pytest.raises(pyir.ArgumentError, match="not int8"):
        predictor.get_input_handle("x0").copy_from_cpu(np.zeros(3, np.int8))


def test_paddlex_builds_a_runner_from_saved_or_compiled_files(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")
    monkeypatch.setenv("PADDLE_PDX_CACHE_HOME", str(tmp_path / "home"))
    models = pytest.importorskip("paddlex.inference.models", reason="needs the extra `paddlex`")
    pyir.register_paddlex(), pyir.register_paddlex()
    assert "pyir" in models.get_supported_engines("PP-OCRv5_server_rec")
    engine, program = models.InferenceEngine.get("pyir")(), pyir.load(FOLDER)
    options = engine.normalize_config({"cpu_threads": 1}, device="cpu")
    with pytest.raises(pyir.LoadError, match=r"needs inference\.json"):
        engine.ensure_model_files(tmp_path)
    for write, name in [(pyir.compile_to_file, "vmfb"), (pyir.Program.save, "json")]:
        write(program, tmp_path / f"inference.{name}")
        runner = engine.build_runner(
            model_name="", model_dir=tmp_path, model_config=None, engine_config=options
        )
        assert_all_close(runner(run[0]), run[1])
