"""Which carries and stack slots have a cotangent on every path, and so need no flag to say so.

Each is taken to have one, until a backward sweep finds a path on which it has not.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import compress

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.values import Array, Tensor
from pyir.dialects_td.primitives.arrays import ArraySetOp
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp
from pyir.transforms.dataflow import Edge, slot, stack_of


def always_runs(loop: ir.Operation, target: IRBuilder) -> bool:
    condition = target.facts[loop.operands[0]]
    return isinstance(condition, Tensor) and bool(condition.constant)


def find_doubtful(
    body: ir.Block,
    outputs: Iterable[ir.Value],
    edges: Iterable[Edge],
    target: IRBuilder,
) -> set[Hashable]:
    """The arguments of loops, and the slots, whose cotangents may be absent.

    A cotangent passes along each of the `edges`, from its end to its start.
    """
    sources = defaultdict(list)
    for source, node in edges:
        sources[node].append(source)
    search = _Search(sources, target)
    while True:
        count = len(search.doubtful)
        search.block(body, outputs)
        if len(search.doubtful) == count:
            return search.doubtful


class _Search:
    def __init__(self, sources: Mapping[Hashable, list[Hashable]], target: IRBuilder) -> None:
        self.sources = sources
        self.target = target
        self.doubtful: set[Hashable] = set()

    def block(self, block: ir.Block, seeded: Iterable[ir.Value]) -> set[Hashable]:
        """The values to which each run of `block` gives a cotangent, if `seeded` have one."""
        certain: set[Hashable] = set(seeded)
        for operation in reversed(structure.operations(block)):
            certain.update(self._reached(operation, certain))
        return certain

    def _reached(self, operation: ir.Operation, certain: set[Hashable]) -> Iterable[Hashable]:
        results = [self._has_cotangent(x, certain) for x in operation.results]
        match operation.name:
            case IfOp.op_name:
                first, second = (
                    self.block(x, compress(structure.yielded(x), results))
                    for x in structure.blocks(operation)
                )
                return first & second
            case WhileOp.op_name:
                return self._loop(operation, results)
            case TuplePopOp.op_name:
                self.doubtful.update(slot(operation, i) for i, has in enumerate(results) if not has)
                return ()
            case TuplePushOp.op_name:
                pushed = list(operation.operands)[1:]
                slots = [slot(operation, i) for i in range(len(pushed))]
                self.doubtful.update(() if stack_of(operation).owner.is_balanced else slots)
                return compress(pushed, [x not in self.doubtful for x in slots])
            case ArraySetOp.op_name:
                return ()
        present = compress(operation.results, results)
        return [x for result in present for x in self.sources.get(result, ())]

    def _loop(self, loop: ir.Operation, results: list[bool]) -> list[Hashable]:
        (body,) = structure.blocks(loop)
        arguments = list(body.arguments)
        self.doubtful.update(compress(arguments, [not has for has in results]))
        seeded = compress(structure.yielded(body)[1:], [x not in self.doubtful for x in arguments])
        certain = self.block(body, seeded)
        self.doubtful.update(x for x in arguments if not self._has_cotangent(x, certain))
        inits = compress(list(loop.operands)[1:], [x not in self.doubtful for x in arguments])
        return [*inits, *(certain if always_runs(loop, self.target) else ())]

    def _has_cotangent(self, value: ir.Value, certain: set[Hashable]) -> bool:
        return value in certain or isinstance(self.target.facts[value], Array)
