"""What the kernel generators ask of the hardware."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from iree.compiler import ir

from pyir.dialects_td.core.extents import Shape

if TYPE_CHECKING:
    from pyir.lowering.codegen.kernel import Kernel
    from pyir.lowering.codegen.nodes import Convolution, Node


# The most threads that work on one kernel which has a workspace.
MOST_SEATS = 64

# Puts a new node in the graph, and returns it.
Add = Callable[["Node"], Any]


class Additions(NamedTuple):
    """How a machine adds to the graph."""

    node: Add
    to_filter: Add  # For a node that lays a filter out, which is done once for all calls.
    # Gives the one workspace that all kernels share, with so many floats or more for each seat.
    workspace: Callable[[int], "Node"]


class Machine(ABC):
    # The integers that one kernel may take from the host.
    most_scalars: int
    # The elements of a long axis that one thread takes at a time.
    piece: int
    # The memory space of bindings, if they need one.
    memory_space = ""
    # Whether a thread has the cache in which to take rows through several kernels.
    runs_chains = False

    @property
    def has_cheap_masks(self) -> bool:
        """Whether a loop may mask every vector, and so needs no second copy for its last one."""
        return False

    @abstractmethod
    def lanes(self, element: ir.Type) -> int: ...

    @abstractmethod
    def distribute(self, kernel: "Kernel", shape: Shape, body: Callable[..., None]) -> None:
        """Call `body(*indices)` over `shape`, and set the kernel's count of workgroups."""

    @abstractmethod
    def adapt(self, node: "Convolution", add: Additions) -> "Node":
        """A product or a convolution in the form that its kernel wants."""

    @abstractmethod
    def convolve(self, kernel: "Kernel", node: "Convolution") -> None: ...
