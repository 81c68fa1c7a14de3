"""A GPU. Each thread computes one element, or a small tile of a product."""

from collections.abc import Callable

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.codegen.gpu.contraction import Gemm
from pyir.lowering.codegen.gpu.depthwise import Depthwise
from pyir.lowering.codegen.gpu.threads import THREADS, thread_number, workgroup_number
from pyir.lowering.codegen.machine import GraphEditor, Machine
from pyir.lowering.codegen.positions import delinearise


class Gpu(Machine):
    """A product reads its operands element by element, through whatever is fused."""

    most_scalars = 12  # Vulkan promises room for 16.
    grain = 1
    memory_space = "#hal.descriptor_type<storage_buffer>"

    def lanes(self, element: ir.Type) -> int:
        return 1

    def distribute(
        self, kernel: KernelBuilder, shape: Shape, work: Extent, body: Callable[..., None]
    ) -> None:
        count = extents.product(shape)
        kernel.work, kernel.workgroups = count * work, extents.ceil_divide(count, THREADS)
        number = workgroup_number(kernel) * THREADS + thread_number(kernel)

        def compute() -> None:
            body(*(kernel.name(i, extents.NONNEGATIVE) for i in delinearise(number, shape)))

        kernel.branch(number < count, compute)

    def contraction(self, node: nodes.Contraction, graph: GraphEditor) -> nodes.Node:
        return Gemm(**vars(node))

    def depthwise(self, node: nodes.Depthwise, graph: GraphEditor) -> nodes.Node:
        return Depthwise(**vars(node))
