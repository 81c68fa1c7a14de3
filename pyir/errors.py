"""Every error that bad input can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """Base class of pyir's errors. The message names the file, op or argument at fault."""


class LoadError(Error):
    """A file is missing or malformed, or its weights do not match its program."""


class ProgramError(Error):
    """A program is ill-formed, or cannot be transformed as asked."""


class UnsupportedError(ProgramError):
    """A program needs ops or attribute values that pyir does not implement."""


class CompileError(Error):
    """The options are invalid, or IREE could not compile the lowered program."""


class ArgumentError(Error):
    """A call has arguments of the wrong count, name, dtype, rank or extent."""


class ExecutionError(Error):
    """A check failed while the program ran. The executable stays usable."""


class CallTimeoutError(ExecutionError, TimeoutError):
    """A call ran past its `timeout`."""


class DeviceError(Error):
    """A device or its driver is missing, or lacks what the program needs."""


class MissingPackageError(Error, ImportError):
    """A feature needs the compiler or an extra, and this installation lacks it."""


@contextmanager
def needing_packages(feature: str, extra: str = "") -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        cure = (
            f"its extra `{extra}`"
            if extra
            else "its dependencies; without them it runs .vmfb files"
        )
        raise MissingPackageError(
            f"{feature} needs {error.name}, which is missing; install pyir with {cure}"
        ) from error
