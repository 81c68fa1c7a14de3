"""Printing while a program runs."""

from dialects_td.declaration import Abstract, ForwardOnly, PdOp, PrimOp
from dialects_td.dtypes import DType
from dialects_td.fields import Result
from dialects_td.registry import prim
from dialects_td.values import Tensor


class ShowOp(PrimOp, name="show", traits=[Abstract, ForwardOnly], has_effects=True):
    """Prints `message` and x to standard error, the first `first_n` times or else always."""

    x: Tensor
    dtype: DType
    message: str
    first_n: int = -1
    summarize: int = 20

    def infer(self) -> tuple[()]:
        return ()


class PrintOp(PdOp, name="print", has_effects=True):
    """x, which is also printed, in the forward pass. A tensor above `summarize` is abridged."""

    x: Tensor
    first_n: int = -1
    message: str = ""
    summarize: int = 20
    print_tensor_name: bool = True
    print_tensor_type: bool = True
    print_tensor_shape: bool = True
    print_tensor_layout: bool = True
    print_tensor_lod: bool = True
    print_phase: str = "BOTH"
    is_forward: bool = True
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        if self.print_phase.upper() != "BACKWARD":
            prim.show(self.x, self.x.dtype, self.message, self.first_n, self.summarize)
        return self.x
