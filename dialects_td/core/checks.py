"""The one place for checks on extents: made now where they can be, and else at run time."""

from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, possibly, provably
from pyir.dialects_td.core.messages import Part, as_text, compose


def require(condition: Extent, *message: Part) -> None:
    """Fail now if `condition` is false, and at run time if it turns out to be.

    The message is made of texts, extents and shapes.
    """
    if not possibly(condition):
        raise IRError(as_text(*message))
    require_in_call(condition, *message)


def require_in_call(condition: Extent, *message: Part) -> None:
    """Fail only if a call gets here. For conditions on elements, which are known for some sizes."""
    if not provably(condition):
        current().check(condition, compose(*message))


def same(a: Extent, b: Extent, *message: Part) -> Extent:
    """Require two extents to be equal, and return the one about which more is known."""
    require(a == b, *message, " (", a, " is not ", b, ")")
    return b if isinstance(b, int) else a
