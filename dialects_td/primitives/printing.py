"""Printing while a program runs."""

from pyir.dialects_td.core.declaration import Abstract, ForwardOnly, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.values import Tensor


class ShowOp(PrimOp, name="show", traits=[Abstract, ForwardOnly], has_effects=True):
    """Prints `message` and x to standard error, the first `first_n` times or else always."""

    x: Tensor
    dtype: DType
    message: str
    first_n: int = -1
    summarize: int = 20

    def infer(self) -> tuple[()]:
        return ()
