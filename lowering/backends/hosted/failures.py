"""A check that fails tells the runtime its message and its numbers, and then ends the call."""

from iree.compiler import ir

from pyir.lowering.backends.hosted.device import call, integer_type
from pyir.lowering.core import checks, scalar, structured
from pyir.lowering.core.checks import Messages
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.indices import from_index


def report_failures(body: ir.Block, messages: Messages) -> None:
    for operation in structured.host_operations(body):
        if operation.name in checks.CHECKS:
            with ir.InsertionPoint(operation), operation.location:
                _report(Scalar(operation.operands[0]), checks.message_of(operation), messages)
            operation.erase()


def _report(condition: Scalar, message: structured.Message, messages: Messages) -> None:
    def fail() -> None:
        texts, numbers = structured.split_message(message)
        for word in (scalar.index(messages.status(texts)), *numbers):
            call("report", [], from_index(word, integer_type(64)).value)
        checks.as_assertion(condition, message)

    structured.when(~condition, fail)
