"""The family of primitives for which a machine may have a kernel of its own."""

from pyir.dialects_td.core.declaration import PrimOp


class HasKernel(PrimOp):
    """It defines `infer` and `decompose`, and stays whole if it is in `Machine.kernels`.

    The decomposition is the reference, and serves other machines, exports and complex operands.
    """
