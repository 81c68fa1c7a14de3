"""A program's own assertions."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.fields import Tensors
from pyir.dialects_td.core.tensors import check
from pyir.dialects_td.core.values import Tensor


class AssertOp(PdOp, name="assert", has_effects=True):
    """Ends the call with an error unless `cond` is true. `data` is not printed."""

    cond: Tensor
    data: Tensors = ()
    summarize: int = -1

    def decompose(self) -> tuple[()]:
        check(self.cond.astype(dtypes.BOOL), "an assertion of the program failed")
        return ()
