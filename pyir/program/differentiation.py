"""`vjp` and `call_vjp`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyir.boundary import in_mlir
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.values import Value
from pyir.program import Program
from pyir.transforms.autodiff import differentiate
from pyir.transforms.autodiff.local import Groups, reverse_one_op


def vjp(
    program: Program,
    wrt: Sequence[str] | str | None = None,
    *,
    checkpoint: bool = False,
    rules: Mapping[str, Callable[..., Any]] | None = None,
) -> Program:
    """The program that also computes gradients for the inputs and parameters named in `wrt`.

    It takes the inputs, then a cotangent for each float output. It returns the outputs, then a
    gradient for each name in `wrt`, which defaults to the float inputs. `rules` gives ops, by name,
    a Vjp rule of the user's: `rule(op, *cotangents)` returns those of the op's float operands.
    With `checkpoint`, a loop runs twice, and saves only about the square root of its trips.
    """
    backward = program.copy()
    with in_mlir():
        differentiate(
            backward.module,
            [wrt] if isinstance(wrt, str) else wrt,
            rules=rules,
            checkpoint=checkpoint,
        )
    return backward


def call_vjp(
    op: Op, inputs: Groups, outputs: Groups, out_grads: Groups, stop_gradients: Groups
) -> list[list[Value | None]]:
    """Emit the backward of one op, while a program is traced or rewritten.

    As in Paddle, there is a list for each operand or result, which for a vector holds its members.
    The lists after an op's operands name values that its regions capture. The answer is shaped like
    `inputs`, with `None` where the gradient is stopped. What a rule needs of `outputs` is computed
    again from `inputs`; the `cse` pass merges that with the op itself.
    """
    with in_mlir():
        return reverse_one_op(op, inputs, out_grads, stop_gradients)
