"""Fit a saved model's parameter to measurements, and save the result for Paddle."""

import tempfile
from pathlib import Path

import pyir
from pyir import f64

model = pyir.load(Path(__file__).with_name("pendulum"))

# The measurements come from a pendulum with more friction than the model's 0.5.
real = pyir.compile(model)
real.set_parameters({"friction": 0.8})
measured = {angle: real(angle)[0] for angle in (0.6, 1.0, 1.4)}


def loss(angle: f64, wanted: f64):
    path, _ = model(angle)
    return (path - wanted) ** 2


# The loss, the gradient through the model's while loop, and the update are one program.
optimizer = pyir.AdamW(lambda n: 0.02 / (1 + n / 30), beta1=0.7, weight_decay=0)
step = pyir.compile(pyir.training_step(pyir.trace(loss), optimizer))
for epoch in range(61):
    total = sum(step(angle, path)[0] for angle, path in measured.items())
    if epoch % 15 == 0:
        print(f"epoch {epoch:2}  loss {total:.6f}  friction {step.state()['friction']:.4f}")

model.parameters.update(step.state())
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "model.json"))
    assert abs(pyir.load(folder).parameters["friction"] - 0.8) < 0.01
