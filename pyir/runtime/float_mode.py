"""Python's own arithmetic, on a thread that another library has set to flush subnormals."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

_ENVIRONMENT_BYTES = 64  # More than any `fenv_t` takes.
_UNCHANGED = nullcontext()


def keeping_subnormals() -> AbstractContextManager[None]:
    return _UNCHANGED if sys.float_info.min / 2 else _default_environment()


@contextmanager
def _default_environment() -> Iterator[None]:
    library, outer = ctypes.CDLL(None), ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
    default = library._FE_DFL_ENV if sys.platform == "darwin" else ctypes.c_void_p(-1)
    library.fegetenv(outer)
    try:
        library.fesetenv(default)
        yield
    finally:
        library.fesetenv(outer)
