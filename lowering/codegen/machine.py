"""What the scheduler and the kernel generators ask of the hardware."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from iree.compiler import ir

from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.codegen.nodes import Contraction, Depthwise, Node

# The most threads that work on one kernel which has a workspace.
MOST_THREADS = 64

# Puts a new node in the graph, and returns it.
Add = Callable[[Node], Node]


class GraphEditor(NamedTuple):
    """How a machine adds to the graph."""

    add: Add
    prepack: Add  # For a node that reads only the filter, and so is computed once for all calls.
    # Gives the one workspace that all kernels share, with so many floats or more for each thread.
    workspace: Callable[[int], Node]


class KernelCall(NamedTuple):
    """One use of a primitive that the machine has a kernel for."""

    fields: dict[str, Any]  # The op's attributes and operands. A tensor is a node.
    dtypes: dict[str, DType]  # Of the tensor operands, since an element type has no sign.
    results: list[Node]  # They give only shapes and element types.
    add: Add  # For earlier stages, and for an `Empty` as workspace.


class Machine(ABC):
    # For each `HasKernel` op that stays whole: a function of the machine and the `KernelCall`.
    # It gives a new node for each result, which it has not added.
    kernels: ClassVar[Mapping[type[Op], Callable[[Any, KernelCall], Sequence[Node]]]] = {}
    # The integers that one kernel may take from the host.
    most_scalars: int
    # The elements of a long axis that one thread takes at a time.
    grain: int
    # The memory space of bindings, if they need one.
    memory_space = ""
    # Whether a thread has the cache in which to take rows through several kernels.
    fuses_rows = False
    # Whether a thread does so much that an extent costs no more as an argument than as a constant.
    has_cheap_extents = False
    # Whether a loop may mask every vector, and so needs no second copy for its last one.
    has_cheap_masks = False

    @abstractmethod
    def lanes(self, element: ir.Type) -> int: ...

    @abstractmethod
    def distribute(
        self, kernel: KernelBuilder, shape: Shape, work: Extent, body: Callable[..., None]
    ) -> None:
        """Call `body(*indices)` over `shape`, and set the kernel's count of workgroups.

        One call does `work` operations.
        """

    @abstractmethod
    def contraction(self, node: Contraction, graph: GraphEditor) -> Node:
        """The node that implements a product on this machine."""

    @abstractmethod
    def depthwise(self, node: Depthwise, graph: GraphEditor) -> Node: ...
