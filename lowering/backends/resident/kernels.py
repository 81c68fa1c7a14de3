"""Kernels as plain functions: of addresses, integers, a share, their count, and the seat."""

from collections.abc import Mapping, Sequence

from iree.compiler import ir
from iree.compiler.dialects import func, scf

from pyir.dialects_td.core import structure
from pyir.lowering.backends.resident.layout import Word
from pyir.lowering.backends.resident.pointers import Address, call, define, pointer_type
from pyir.lowering.codegen.kernel import SEAT
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.indices import from_index, to_index

Argument = Address | Scalar
_GRID = ("id", "count", SEAT)


class Kernels:
    def __init__(self, functions: Mapping[str, ir.Operation]) -> None:
        self._functions = {name: _convert(function) for name, function in functions.items()}
        self._shared: dict[str, int] = {}

    def run(self, name: str, arguments: Sequence[Argument]) -> None:
        """Run the whole kernel on this thread."""
        _call(name, [*arguments, *map(scalar.index, (0, 1, 0))])

    def launch(
        self, name: str, arguments: Sequence[Argument], state: Address, *load: Scalar
    ) -> None:
        """Share the kernel out. `load` is its count of workgroups, and of operations."""
        state[Word.KERNEL] = self._shared.setdefault(name, len(self._shared))
        for i, argument in enumerate(arguments):
            number = argument.number if isinstance(argument, Address) else to_index(argument)
            state[Word.ARGUMENTS + i] = number
        call("launch", state, *load)

    def define_shares(self) -> None:
        def run_share(state: Address, share: Scalar, seat: Scalar) -> None:
            cases = ir.DenseI64ArrayAttr.get(list(self._shared.values()))
            regions, number = len(self._shared) + 1, state[Word.KERNEL].value
            switch = structured.create(
                "scf.index_switch", [], [number], regions=regions, cases=cases
            )
            for region, name in zip(switch.regions, [None, *self._shared], strict=True):
                with ir.InsertionPoint(region.blocks.append()):
                    if name is not None:
                        given = self._task_arguments(name, state)
                        _call(name, [*given, share, state[Word.SHARES], seat])
                    scf.yield_([])

        define(run_share)

    def _task_arguments(self, name: str, state: Address) -> list[Argument]:
        types = self._functions[name].opview.type.inputs[: -len(_GRID)]
        words = ((type, state[Word.ARGUMENTS + i]) for i, type in enumerate(types))
        return [
            Address.of(x) if type == pointer_type() else from_index(x, type) for type, x in words
        ]


def _call(name: str, arguments: Sequence[Argument]) -> None:
    func.call([], name, [x.value for x in arguments])


def _convert(source: ir.Operation) -> ir.Operation:
    function = source.clone().operation
    (body,) = structure.blocks(function)
    grid = {what: body.add_argument(ir.IndexType.get(), function.location) for what in _GRID}
    for operation in list(structure.walk(body)):
        if operation.name == "vector.gather":
            _gather_in_one_instruction(operation.opview)
    for operation in list(structure.walk(body)):
        if operation.name == "stream.binding.subspan":
            operation.operands[0].set_type(pointer_type())
            with ir.InsertionPoint(operation):
                new = Address(operation.operands[0]).as_memref(operation.result.type)
        elif operation.name.startswith("stream.dispatch.workgroup."):
            new = grid[SEAT if SEAT in operation.attributes else operation.name.rpartition(".")[2]]
        else:
            continue
        operation.result.replace_all_uses_with(new)
        operation.erase()
    for argument in body.arguments:
        if not isinstance(argument.type, ir.IntegerType | ir.IndexType):
            argument.set_type(pointer_type())
    types = [argument.type for argument in body.arguments]
    apart = {"llvm.noalias": ir.UnitAttr.get()}  # A kernel writes only through one address.
    marks = [ir.DictAttr.get(apart if type == pointer_type() else {}) for type in types]
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
    function.attributes["sym_visibility"] = ir.StringAttr.get("private")
    return function


def _gather_in_one_instruction(gather: ir.OpView) -> None:
    """IREE would write a branch for each lane, which takes LLVM long to compile."""
    if (source := gather.base.owner).name == "stream.binding.subspan":
        with ir.InsertionPoint(gather):
            base = Address(source.operands[0])
            new = base.gather(Scalar(gather.indices), Scalar(gather.mask), Scalar(gather.pass_thru))
        gather.result.replace_all_uses_with(new.value)
        gather.erase()
