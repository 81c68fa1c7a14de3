"""Executables in other processes: by pickle, and in the child after a fork.

Neither has the device, whose threads stay behind. Both load the same code again, with the present
parameters, and compile nothing.
"""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from pyir.runtime import blas_threads, devices

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


class Portable:
    def __reduce__(self) -> Recipe:
        raise NotImplementedError

    def _follow_forks(self) -> None:
        """Call this once the object is whole."""
        with _forks.lock:
            _forks.followers.add(self)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """A fork has taken the attributes away, and the first use brings them back."""
            with _forks.lock:
                if (recipe := vars(self).get("_recipe")) is not None:
                    vars(self).update(vars(recipe[0](*recipe[1])))
                    del self._recipe
                    _forks.followers.add(self)
            return object.__getattribute__(self, name)


class _Forks:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.followers = WeakSet[Portable]()
        self.recipes: dict[Portable, Recipe] = {}

    def before(self) -> None:
        """The child cannot read state from the device, so it is read now."""
        self.lock.acquire()
        try:
            self.recipes = {follower: follower.__reduce__() for follower in self.followers}
        finally:
            blas_threads.pause()  # Only now, since reading state waits for a call to end.

    def in_parent(self) -> None:
        self.recipes = {}
        self.lock.release()
        blas_threads.resume()

    def in_child(self) -> None:
        for follower, recipe in self.recipes.items():
            devices.abandon(vars(follower))
            follower.__dict__ = {"_recipe": recipe}
        self.followers.clear()
        self.in_parent()


_forks = _Forks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_forks.before, after_in_parent=_forks.in_parent, after_in_child=_forks.in_child
    )
