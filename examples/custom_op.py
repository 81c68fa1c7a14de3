"""Two ops of one's own: one by its decomposition, and one with a Vjp rule and a lowering.

This file is also a plugin: `pyir opt --plugin examples/custom_op.py FILE.mlir --to-linalg`.
"""

import numpy as np

import pyir
from pyir import ext, f64, pd


class Mish(ext.Op, name="my.mish"):
    """x * tanh(softplus(x)). Its shapes, its gradient and its kernels follow from that."""

    x: ext.Tensor
    out: ext.Result[ext.Tensor]

    def decompose(self):
        return self.x * pd.tanh(pd.softplus(self.x))


class Huber(ext.Op, name="my.huber"):
    """Quadratic up to `delta`, and linear beyond it."""

    x: ext.Tensor
    delta: float = 1.0
    out: ext.Result[ext.Tensor]

    def infer(self):
        if not self.x.is_float:
            raise ext.InvalidOp(f"x must be a tensor of floats, not {self.x.type}")
        return ext.Tensor(self.x.dtype, self.x.shape)

    def vjp(self, dout):
        return {"x": lambda: dout * self.x.minimum(self.delta).maximum(-self.delta)}


@ext.lowering(Huber)
def lower_huber(op, b):
    def body(x):
        size = ext.scalar.apply("math.absf", x)
        return ext.scalar.select(size < op.delta, x * x / 2, op.delta * (size - op.delta / 2))

    return b.elementwise(op.out, [op.x], body)


def loss(x: f64[None]):
    return Huber.build(Mish.build(x), delta=0.5).sum()


if __name__ == "__main__":
    program, x = pyir.trace(loss), np.linspace(-3, 3, 8)
    print(program)

    size = np.abs(x * np.tanh(np.logaddexp(0, x)))
    expected = np.where(size < 0.5, size**2 / 2, 0.5 * (size - 0.25)).sum()
    np.testing.assert_allclose(pyir.compile(program)(x), [expected], rtol=1e-12)
    pyir.testing.check_gradients(program, x, order=2)
    assert '"my.huber"(' not in pyir.to_linalg(pyir.vjp(program)).text(locations=False)
    print("Its value agrees with NumPy, and two orders of gradients with finite differences.")
