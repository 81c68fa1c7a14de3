"""The family of primitives for which a machine may have a kernel of its own."""

from typing import Any, ClassVar

from pyir.dialects_td.core.declaration import Op, PrimOp


class HasKernel(PrimOp):
    """It defines `infer` and `decompose`, and stays whole if it is in `Machine.kernels`.

    The decomposition is the reference, and serves other machines, exports and complex operands.
    """


class HasStages(Op):
    """Where each of its `stages` has a kernel, `in_stages` replaces `decompose`."""

    stages: ClassVar[tuple[type[HasKernel], ...]]

    def in_stages(self) -> Any:
        raise NotImplementedError
