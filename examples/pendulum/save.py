"""How model.json and model.pdiparams were made. It needs Paddle; running them does not."""

from pathlib import Path

import paddle
from paddle.static import InputSpec


class Pendulum(paddle.nn.Layer):
    """Swings until it has lost most of its energy, so the number of steps depends on the data."""

    def __init__(self) -> None:
        super().__init__()
        start = paddle.nn.initializer.Constant(0.5)
        friction = paddle.ParamAttr("friction", initializer=start)
        self.friction = self.create_parameter([], friction, "float64")

    def forward(self, angle: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
        speed, path = paddle.zeros_like(angle), paddle.zeros_like(angle)
        steps = paddle.zeros([], "int64")
        while 0.5 * speed * speed + 1 - paddle.cos(angle) > 1 / 1024:
            speed = speed - (paddle.sin(angle) + self.friction * speed) / 64
            angle, path, steps = angle + speed / 64, path + speed.abs() / 64, steps + 1
        return path, steps


if __name__ == "__main__":
    prefix = Path(__file__).with_name("model")
    paddle.jit.save(Pendulum(), str(prefix), [InputSpec([], "float64", "angle")])
    prefix.with_suffix(".pdiparams.info").unlink(missing_ok=True)
