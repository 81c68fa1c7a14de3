"""The way from pyir's public functions into MLIR and the dialects."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyir.dialects_td.core.gradient_ops
import pyir.dialects_td.ops  # noqa: F401
from pyir.dialects_td.core.context import mlir_context
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.errors import Error, ProgramError, UnsupportedError
from pyir.runtime import shutdown
from pyir.runtime.float_mode import keeping_subnormals


@contextmanager
def in_mlir(file: object = None, kind: type[Error] = ProgramError) -> Iterator[None]:
    """Hold the MLIR context, and turn errors in the IR into public ones, which name `file`."""
    try:
        with mlir_context(), keeping_subnormals():
            shutdown.leave_if_exiting()
            yield
    except IRError as error:
        public = UnsupportedError if isinstance(error, Unsupported) else kind
        separator = ":" if re.match(r"\d+:\d+: ", str(error)) else ": "  # file:line:column
        converted = public(f"{file}{separator}{error}" if file else str(error))
        raise converted.with_traceback(error.__traceback__) from None
