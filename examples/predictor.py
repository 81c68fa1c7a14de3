"""A script for `paddle.inference`, with one import changed."""

from pathlib import Path

import numpy as np

import pyir.inference as paddle_infer  # It was: import paddle.inference as paddle_infer

folder = Path(__file__).with_name("pendulum")
config = paddle_infer.Config(str(folder / "model.json"), str(folder / "model.pdiparams"))
config.disable_gpu()
config.enable_memory_optim()
config.set_cpu_math_library_num_threads(1)
predictor = paddle_infer.create_predictor(config)

angle = predictor.get_input_handle(predictor.get_input_names()[0])
angle.copy_from_cpu(np.array(1.5))
predictor.run()
path, steps = (predictor.get_output_handle(x).copy_to_cpu() for x in predictor.get_output_names())
print(f"The pendulum travels {path:.4f} in {steps} steps")

# The same swing in plain Python.
angle, speed, expected = 1.5, 0.0, 0.0
while 0.5 * speed**2 + 1 - np.cos(angle) > 1 / 1024:
    speed -= (np.sin(angle) + 0.5 * speed) / 64
    angle, expected = angle + speed / 64, expected + abs(speed) / 64
assert np.isclose(path, expected)
