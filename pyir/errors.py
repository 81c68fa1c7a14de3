"""Every error that bad input can cause."""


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
