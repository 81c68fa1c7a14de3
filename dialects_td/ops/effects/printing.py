"""Printing while a program runs."""

from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.values import Tensor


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
