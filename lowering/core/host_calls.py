"""A call to a routine of the runtime, from the lowering to linalg until a back end makes it.

    pyir.host_call(condition, inputs, extents) {call} -> results, is_done

The extents are those that the results' types leave open. `call` is what the runtime needs to know.
"""

import json
from typing import Any

from iree.compiler import ir

HOST_CALL = "pyir.host_call"
STOP, DONE, DECLINED = range(3)  # The runtime's answers.


def description_of(operation: ir.Operation) -> dict[str, Any]:
    return json.loads(operation.attributes["call"].value)


def is_optional(operation: ir.Operation) -> bool:
    return description_of(operation)["is_optional"]


class HostCalls:
    """The table in which the runtime looks a call up."""

    def __init__(self) -> None:
        self.described: list[dict[str, Any]] = []

    def number(self, operation: ir.Operation, may_stop: bool) -> int:
        self.described.append(description_of(operation) | {"may_stop": may_stop})
        return len(self.described) - 1
