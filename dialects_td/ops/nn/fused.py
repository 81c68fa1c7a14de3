"""Ops that Paddle's fusion passes make."""

from typing import Literal

from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import Cotangents, PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import reduce, require_rank, reshape, same_shape, where, widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.nn.activations import gelu_slope
from pyir.dialects_td.primitives.products import as_rows


def _through(activation: str, before: Tensor, dout: Tensor) -> Tensor:
    """The gradient for an activation's input, `before`."""
    if activation == "gelu":
        return (widen(dout) * gelu_slope(widen(before), approximate=True)).astype(dout.dtype)
    return where(before > 0, dout, 0) if activation == "relu" else dout


class Gemm(PdOp):
    x: Tensor
    y: Tensor
    trans_x: bool = False
    trans_y: bool = False

    def product(self) -> Tensor:
        require_rank(self.y, "y", 2)
        require_rank(self.x, "x", 2 if self.trans_x else max(self.x.rank, 2))
        return pd.matmul(self.x, self.y, self.trans_x, self.trans_y)


class FusedGemmEpilogueOp(Gemm, name="fused_gemm_epilogue"):
    """`activation(x @ y + bias)`, and the activation's input. gelu is the tanh approximation."""

    bias: Tensor
    activation: Literal["none", "relu", "gelu"] = "none"
    out: Result[Tensor]
    reserve_space: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        product = self.product()
        require_rank(self.bias, "bias", 1)
        same(self.bias.size, product.shape[-1], "bias must have an entry for each column")
        before = product + reshape(self.bias, product.shape[-1:])
        if self.activation == "gelu":
            return pd.gelu(before, approximate=True), before
        return pd.relu(before) if self.activation == "relu" else before, before

    def vjp(self, dout: Tensor | None, dreserve: Tensor | None) -> Cotangents:
        through = None if dout is None else _through(self.activation, self.reserve_space, dout)
        total = pd.add_n([term for term in (through, dreserve) if term is not None])
        x, y, bias = pd.fused_gemm_epilogue_grad(
            self.x, self.y, None, total, self.trans_x, self.trans_y
        )
        return {"x": lambda: x, "y": lambda: y, "bias": lambda: bias}


class FusedGemmEpilogueGradOp(Gemm, name="fused_gemm_epilogue_grad"):
    """The gradients of `x @ y + bias`.

    As in Paddle, `activation_grad` takes that of x on through the activation that made x, whose
    input is `reserve_space`.
    """

    reserve_space: Tensor | None
    out_grad: Tensor
    activation_grad: Literal["none", "relu_grad", "gelu_grad"] = "none"
    x_grad: Result[Tensor]
    y_grad: Result[Tensor]
    bias_grad: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        x, y = self.x, self.y
        shape = same_shape(self.out_grad.shape, self.product().shape, "out_grad and x @ y")
        dout, rows = as_rows(reshape(self.out_grad, shape)), as_rows(x)
        if self.trans_x:
            dx = pd.matmul(y, dout, self.trans_y, True)
        else:
            dx = reshape(pd.matmul(dout, y, False, not self.trans_y), x.shape)
        if self.trans_y:
            dy = pd.matmul(dout, rows, True, self.trans_x)
        else:
            dy = pd.matmul(rows, dout, not self.trans_x, False)
        if self.activation_grad != "none":
            if self.reserve_space is None:
                raise IRError(f"{self.activation_grad} needs reserve_space")
            before = reshape(self.reserve_space, x.shape)
            dx = _through(self.activation_grad.removesuffix("_grad"), before, dx)
        return dx, dy, reduce(widen(dout), "sum", [0], keep=False).astype(dout.dtype)
