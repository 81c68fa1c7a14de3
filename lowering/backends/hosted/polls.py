"""Where hosted code asks the runtime whether to go on.

Kernels run later than they are recorded. So it counts their operations, and waits for them before
it asks. The runtime sets that budget by the speed that it sees.
"""

from pyir.lowering.backends.hosted.device import call, integer_type
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import from_index
from pyir.lowering.core.scalar import Scalar

_LAUNCH = 1 << 13  # What a command costs, in operations.
_WORTH_SPENDING = 1 << 20  # Kernels of known size are counted together up to this.


class Polls:
    """Those of one function. Once a parameter has changed, only a loop may stop."""

    def __init__(self, may_stop: bool) -> None:
        self.loop_depth = 0
        self._may_stop = may_stop
        self._unspent = 0

    @property
    def can_stop(self) -> bool:
        return self._may_stop or self.loop_depth > 0

    def commit(self) -> None:
        if self._may_stop:
            call("pause", [])
        self._may_stop = False

    def after_kernel(self, work: Scalar) -> None:
        if not self.can_stop:
            return
        known = structured.constant_of(work.value)
        self._unspent += _LAUNCH + (known or 0)
        if known is None or self._unspent >= _WORTH_SPENDING:
            total = work + self._unspent if known is None else scalar.index(self._unspent)
            call("spend", [], from_index(total, integer_type(64)).value)
            self._unspent = 0

    def after_trip(self) -> None:
        call("count_trip", [])
