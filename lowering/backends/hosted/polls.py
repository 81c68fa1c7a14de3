"""Where hosted code asks the runtime whether to go on.

Kernels run later than they are recorded. So it counts their operations, and waits for them before
it asks. The runtime sets that budget by the speed that it sees.
"""

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.backends.hosted.device import call, integer_type
from pyir.lowering.bufferize import copies, dispatches, ownership
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.indices import from_index

_LAUNCH = 1 << 13  # What a command costs, in operations.
_WORTH_SPENDING = 1 << 20  # Kernels of known size are counted together up to this.


def insert_polls(body: ir.Block) -> None:
    """Once a parameter has changed, only a loop may stop."""
    may_stop, unspent = True, 0
    for operation in structured.host_operations(body):
        is_last = operation.name in ("util.global.store", "func.return")
        if may_stop and (is_last or copies.overwrites_parameter(operation)):
            may_stop = False
            with ir.InsertionPoint(operation):
                call("pause", [])
        if operation.name == "scf.while":
            with ir.InsertionPoint(structure.terminator(structure.blocks(operation)[1])):
                call("count_trip", [])
        elif operation.name == dispatches.DISPATCH and (may_stop or _is_in_loop(operation, body)):
            work = operation.opview.workload[1]
            known = structured.constant_of(work)
            unspent += _LAUNCH + (known or 0)
            if known is None or unspent >= _WORTH_SPENDING:
                with ir.InsertionPoint.after(operation):
                    total = Scalar(work) + unspent if known is None else scalar.index(unspent)
                    call("spend", [], from_index(total, integer_type(64)).value)
                unspent = 0


def _is_in_loop(operation: ir.Operation, body: ir.Block) -> bool:
    return any(outer.name == "scf.while" for outer in ownership.ancestors(operation, body))
