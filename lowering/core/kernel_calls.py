"""A primitive that a machine has a kernel for, from the lowering to linalg until the scheduler.

    pyir.kernel_call(operands, extents) {primitive, operands, the primitive's attributes} -> results

The extents are those that the results' types leave open. `pyir.operands` is a JSON list with the
field and the dtype of each operand. An integer that the host has is an index, and has no dtype.
"""

KERNEL_CALL = "pyir.kernel_call"
PRIMITIVE, OPERANDS = "pyir.primitive", "pyir.operands"
