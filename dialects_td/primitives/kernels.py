"""The family of primitives for which a machine may have a kernel of its own."""

from typing import Any, ClassVar

from pyir.dialects_td.core.declaration import PrimOp


class HasKernel(PrimOp):
    """It defines `infer` and `decompose`, and stays whole if it is in `Machine.kernels`.

    The decomposition is the reference, and serves other machines, exports and complex operands.
    """


class HasStages(HasKernel):
    """On a machine with a kernel for each of its `stages`, `in_stages` replaces it."""

    stages: ClassVar[tuple[type[HasKernel], ...]]

    def in_stages(self) -> Any:
        raise NotImplementedError
