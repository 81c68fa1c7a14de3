"""Layers that belong to no larger family."""

import functools
import operator

from pyir.dialects_td.algorithms.lists import integer_list
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    checked_index,
    common_dtype,
    narrow,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    slices_as_rows,
    transpose,
    unsqueeze,
    where,
    widen,
    widen_floats,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.nn.images import Layout
from pyir.dialects_td.primitives.control_flow import for_loop
from pyir.dialects_td.primitives.elementwise import Unary

_LARGEST_LOGIT = 40


def _bias(bias: Tensor, count: Extent, like: Tensor) -> Tensor:
    common_dtype(bias, like)
    return reshape(widen(bias), [same(bias.size, count, "bias has the wrong size")])


class BilinearOp(PdOp, name="bilinear"):
    """Column k is `x[i] @ weight[k] @ y[i] + bias[k]` for each row i."""

    x: Tensor
    y: Tensor
    weight: Tensor
    bias: Tensor | None
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        for name, rank in (("x", 2), ("y", 2), ("weight", 3)):
            require_rank(getattr(self, name), name, rank)
        dtype = common_dtype(self.x, self.y, self.weight)
        batch = same(self.x.shape[0], self.y.shape[0], "x and y must have equally many rows")
        features = (self.x.shape[1], self.y.shape[1])
        rows, columns = same_shape(self.weight.shape[1:], features, "each weight and the features")
        count = self.weight.shape[0]
        weight = reshape(transpose(widen(self.weight), (1, 0, 2)), (rows, count * columns))
        left = reshape(prim.dot(widen(self.x), weight), (batch, count, columns))
        out = reduce(left * reshape(widen(self.y), (batch, 1, columns)), "sum", [2], keep=False)
        return (out if self.bias is None else out + _bias(self.bias, count, self.x)).astype(dtype)


class SpectralNormOp(PdOp, name="spectral_norm"):
    """`weight` over its largest singular value, as the power method finds it from `u` and `v`.

    The matrix has a row for each slice along `dim`. As in Paddle, `u` and `v` are not updated.
    """

    weight: Tensor
    u: Tensor
    v: Tensor
    dim: int = 0
    power_iters: int = 1
    eps: float = 1e-12
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        dtype = common_dtype(self.weight, self.u, self.v)
        require(int(self.weight.rank >= 2), "weight must have at least two axes")
        require(int(self.power_iters >= 0), "power_iters must not be negative")
        weight = widen_floats(self.weight)
        matrix = slices_as_rows(weight, axis_of(self.dim, weight.rank))
        rows, columns = matrix.shape
        same(self.u.size, rows, "u must have an entry for each slice along dim")
        same(self.v.size, columns, "v must have an entry for each element of a slice")

        def unit(x: Tensor) -> Tensor:
            return x / (pd.frobenius_norm(x, [0, 1], True) + self.eps)

        def iterate(_: Extent, u: Tensor, v: Tensor) -> list[Tensor]:
            v = unit(reduce(matrix * u, "sum", [0]))
            return [unit(reduce(matrix * v, "sum", [1])), v]

        start = [reshape(widen(self.u), (rows, 1)), reshape(widen(self.v), (1, columns))]
        u, v = for_loop(self.power_iters, iterate, start)
        largest = reduce(u * reduce(matrix * v, "sum", [1]), "sum", [0, 1], keep=False)
        return (weight / largest).astype(dtype)


class LrnOp(Unary, name="lrn"):
    """x / mid_out ** beta, where mid_out is k + alpha * the sum of squares of `n` near channels."""

    n: int = 5
    k: float = 2.0
    alpha: float = 1e-4
    beta: float = 0.75
    data_format: Layout = "AnyLayout"
    mid_out: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        require_rank(self.x, "x", 4)
        require(int(self.n > 0 and self.n % 2 == 1), "n must be positive and odd")
        require(
            int(min(self.k, self.alpha, self.beta) >= 0), "k, alpha and beta must not be negative"
        )
        x, axis = widen_floats(self.x), 3 if self.data_format == "NHWC" else 1
        margin = with_axis((0,) * 4, axis, self.n // 2)
        padded = prim.pad(x, margin, margin)
        squares = (pd.square(narrow(padded, axis, i, x.shape[axis])) for i in range(self.n))
        middle = self.k + self.alpha * functools.reduce(operator.add, squares)
        return (x * middle**-self.beta).astype(self.x.dtype), middle.astype(self.x.dtype)


class HsigmoidLossOp(PdOp, name="hsigmoid_loss"):
    """The cross entropy of the turns from a tree's root to each label. Row i of w is node i's.

    The tree is complete, unless `path` lists the nodes, up to a negative one, and `code` the turns.
    As in Paddle, each step by which a path is short costs log(2), and the logits are limited to
    40 in the loss alone. The gradient of w is dense, whatever `is_sparse` says.
    """

    x: Tensor
    label: Tensor
    w: Tensor
    bias: Tensor | None
    path: Tensor | None
    code: Tensor | None
    num_classes: int = 2
    is_sparse: bool = False
    out: Result[Tensor]
    pre_out: Result[Tensor]
    w_out: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor, Tensor]:
        require_rank(self.x, "x", 2)
        require_rank(self.w, "w", 2)
        dtype = common_dtype(self.x, self.w)
        same(self.x.shape[1], self.w.shape[1], "x and w must have equally many columns")
        nodes, turns, is_on_path = self._paths(self.x.shape[0])
        nodes = checked_index(where(is_on_path, nodes, 0), self.w.shape[0], wraps=False)
        rows = where(unsqueeze(is_on_path, 2), widen(prim.gather(self.w, [nodes])), 0)
        logits = reduce(rows * unsqueeze(widen_floats(self.x), 1), "sum", [2], keep=False)
        if self.bias is not None:
            logits = logits + prim.gather(_bias(self.bias, self.w.shape[0], self.x), [nodes])
        logits = where(is_on_path, logits, 0)
        logits = prim.replace_data(logits, logits.maximum(-_LARGEST_LOGIT).minimum(_LARGEST_LOGIT))
        costs = pd.log1p(pd.exp(where(turns, -logits, logits)))
        softened = pd.log1p(pd.exp(logits))
        return reduce(costs, "sum", [1]).astype(dtype), softened.astype(dtype), self.w

    def _paths(self, batch: Extent) -> tuple[Tensor, Tensor, Tensor]:
        """For each step of each path: its node, whether it turns right, and whether it counts."""
        label = integer_list(self.label, "label", batch)
        if self.path is None and self.code is None:
            require(int(self.num_classes >= 2), "num_classes must be at least 2")
            label = checked_index(label, self.num_classes, wraps=False)
            depth = positions((self.num_classes - 1).bit_length())
            ancestors = (unsqueeze(label, 1) + self.num_classes) >> depth
            return ancestors // 2 - 1, (ancestors & 1).equals(1), ancestors > 1
        if self.path is None or self.code is None:
            raise IRError("a tree of its own needs both path and code")
        require_rank(self.path, "path", 2)
        same(self.path.shape[0], batch, "each row of x needs one path")
        shape = (batch, same_shape(self.path.shape, self.code.shape, "path and code")[1])
        nodes, depth = reshape(self.path, shape), positions(shape[1])
        length = reduce(where(nodes < 0, depth, shape[1]), "min", [1])
        return nodes, reshape(self.code, shape).differs(0), depth < length
