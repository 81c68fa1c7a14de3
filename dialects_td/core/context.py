"""The one MLIR context. Types differ between contexts, and the bindings do no locking."""

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from iree.compiler import ir

# Passes make many objects and few cycles. Python's 700 would spend a tenth of their time on those.
_COLLECTION_THRESHOLD = 200_000

_is_held = False
_temporary_dicts: list[dict[Any, Any]] = []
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


def temporary_dict() -> dict[Any, Any]:
    """A dict that is emptied whenever the context is released."""
    _temporary_dicts.append({})
    return _temporary_dicts[-1]


@contextmanager
def mlir_context() -> Iterator[ir.Context]:
    """Hold the context, with an unknown default location. It may be entered again."""
    with _lock, _context() as context, ir.Location.unknown(), _holding():
        yield context


@contextmanager
def _holding() -> Iterator[None]:
    global _is_held
    if _is_held:
        yield
        return
    _is_held, (first, *others) = True, gc.get_threshold()
    gc.set_threshold(first and max(first, _COLLECTION_THRESHOLD), *others)  # 0 means never.
    try:
        yield
    finally:
        _is_held = False
        for entries in _temporary_dicts:
            entries.clear()
        gc.set_threshold(first, *others)
