"""How a GPU's threads are numbered."""

from iree.compiler.dialects import gpu

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.core.scalar import Scalar

THREADS = 256  # In a workgroup.
# Vulkan allows 65,535 workgroups along an axis, so they are laid out in rows.
GRID_WIDTH = 32768


def thread_number(kernel: KernelBuilder) -> Extent:
    return kernel.name(Scalar(gpu.thread_id(gpu.Dimension.x)), (0, THREADS - 1))


def workgroup_number(kernel: KernelBuilder) -> Extent:
    """The last row of the grid is whole, so this may pass the count of workgroups."""
    number = kernel.workgroup("id", 1) * GRID_WIDTH + kernel.workgroup("id", 0)
    return kernel.name(number, extents.NONNEGATIVE)
