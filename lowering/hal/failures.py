"""A check that fails tells the runtime its message and its numbers, and then ends the call."""

from iree.compiler import ir

from lowering import checks, scalar, structured
from lowering.checks import Messages
from lowering.hal.device import call, integer_type
from lowering.indices import from_index
from lowering.scalar import Scalar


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
