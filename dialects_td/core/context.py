"""The one MLIR context. Types differ between contexts, and the bindings do no locking."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from iree.compiler import ir

_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not start in the middle of another's edit.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@cache
def _context() -> ir.Context:
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)  # A thread pool would not survive a fork.
    return context


@contextmanager
def mlir_context() -> Iterator[ir.Context]:
    """Hold the context, with an unknown default location. It may be entered again."""
    with _lock, _context() as context, ir.Location.unknown():
        yield context
