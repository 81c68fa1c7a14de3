"""What `weights` still imports from here."""

from pyir.lowering.bufferize.aliasing import is_argument

__all__ = ["is_argument"]
