"""Keeps IREE from reordering side effects.

IREE runs a stretch of dispatches where the last of them stood, and then sorts the block by SSA uses
alone. Had the host read a result inside that stretch, all that depends on the read would move past
later side effects. A side effect ends a stretch, so one is put after each such read.
"""

from iree.compiler import ir

from dialects_td import structure
from lowering import structured
from lowering.storage import buffers

_HOST_READS = ("tensor.extract", "hal.tensor.export")


def pin_host_reads(body: ir.Block) -> None:
    for operation in structured.host_operations(body):
        if operation.name in _HOST_READS:
            with ir.InsertionPoint.after(operation), operation.location:
                pinned = buffers.hidden([operation.result])
            operation.result.replace_all_uses_except(pinned, structure.producer(pinned))
