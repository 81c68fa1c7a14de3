"""Kernels as plain functions: of addresses, integers, a chunk, the count of chunks, a thread id."""

from collections.abc import Mapping, Sequence

from iree.compiler import ir, rewrite
from iree.compiler.dialects import func, scf

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.rewriting import apply_patterns
from pyir.lowering.backends.resident.frame import Frame
from pyir.lowering.backends.resident.layout import Word
from pyir.lowering.backends.resident.pointers import (
    Address,
    call,
    declare,
    define,
    never_inline,
    pointer_type,
)
from pyir.lowering.codegen.builder import THREAD_ID
from pyir.lowering.core import structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar

_GRID = ("id", "count", THREAD_ID)


class Kernels:
    def __init__(self, functions: Mapping[str, ir.Operation], code: ir.Module) -> None:
        self._functions = {name: convert_kernel(source) for name, source in functions.items()}
        self._code = code
        self._numbers: dict[str, int] = {}  # Of the kernels that the thread pool may run.
        self._launchers: dict[tuple[ir.Type, ...], str] = {}
        self._in_loops: set[str] = set()

    def run(self, name: str, arguments: Sequence[ir.Value], frame: Frame) -> None:
        """Run the whole kernel on this thread."""
        if frame.is_in_loop:
            self._in_loops.add(name)
        func.call([], name, [*arguments, *(frame.constant(n).value for n in (0, 1, 0))])

    def launch(self, name: str, operands: Sequence[ir.Value], frame: Frame) -> None:
        """Give the thread pool a kernel. `operands` are those of its dispatch."""
        number = frame.constant(self._numbers.setdefault(name, len(self._numbers)))
        values = [frame.state.value, number.value, *operands]
        types = tuple(x.type for x in values)
        if types not in self._launchers:
            self._launchers[types] = f"launch_{len(self._launchers)}"
            with ir.InsertionPoint(self._code.body):
                _define_launcher(self._launchers[types], types)
        func.call([], self._launchers[types], values)

    def finish(self) -> None:
        def run_chunk(state: Address, chunk: Scalar, thread_id: Scalar) -> None:
            cases = ir.DenseI64ArrayAttr.get(list(self._numbers.values()))
            regions, number = len(self._numbers) + 1, state[Word.KERNEL].value
            grid = [chunk.value, state[Word.CHUNKS].value, thread_id.value]
            switch = structured.create(
                "scf.index_switch", [], [number], regions=regions, cases=cases
            )
            for region, name in zip(switch.regions, [None, *self._numbers], strict=True):
                with ir.InsertionPoint(region.blocks.append()):
                    if name is not None:
                        func.call([], name, [*self._task_arguments(name, state), *grid])
                    scf.yield_([])

        never_inline(define(run_chunk))
        for name in self._numbers.keys() - self._in_loops:
            never_inline(self._functions[name])

    def _task_arguments(self, name: str, state: Address) -> list[ir.Value]:
        types = self._functions[name].opview.type.inputs[: -len(_GRID)]
        words = ((type, state[number]) for number, type in enumerate(types, Word.ARGUMENTS))
        return [
            (from_index(x, type) if _is_integer(type) else Address.of(x)).value for type, x in words
        ]


def _is_integer(type: ir.Type) -> bool:
    return isinstance(type, ir.IntegerType | ir.IndexType)


def _define_launcher(name: str, types: Sequence[ir.Type]) -> None:
    """A function that writes the task into the state, which keeps its callers short."""
    with ir.InsertionPoint(body := declare(name, types, [])):
        pointer, number, workgroups, work, *arguments = body.arguments
        state = Address(pointer)
        state[Word.KERNEL] = Scalar(number)
        for place, x in enumerate(arguments, Word.ARGUMENTS):
            state[place] = to_index(Scalar(x)) if _is_integer(x.type) else Address(x).number
        call("launch", state, Scalar(workgroups), Scalar(work))
        func.return_([])
    never_inline(body.owner)


def convert_kernel(source: ir.Operation) -> ir.Operation:
    """Copy a scheduled kernel, or its declaration, to the insertion point as a plain function."""
    function = source.clone().operation
    types = [x if _is_integer(x) else pointer_type() for x in function.opview.type.inputs]
    types += [ir.IndexType.get()] * len(_GRID)
    for body in structure.blocks(function):
        _convert_body(function, body)
    apart = {"llvm.noalias": ir.UnitAttr.get()}  # A kernel writes only through one address.
    marks = [ir.DictAttr.get({} if _is_integer(type) else apart) for type in types]
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
    function.attributes["sym_visibility"] = ir.StringAttr.get("private")
    return function


def _convert_body(function: ir.Operation, body: ir.Block) -> None:
    bindings = [x for x in body.arguments if not _is_integer(x.type)]
    grid = {what: body.add_argument(ir.IndexType.get(), function.location) for what in _GRID}

    def read_grid(operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
        what = THREAD_ID if THREAD_ID in operation.attributes else operation.name.split(".")[-1]
        rewriter.replace_op(operation, [grid[what]])
        return True

    apply_patterns(function, {f"stream.dispatch.workgroup.{x}": read_grid for x in _GRID[:2]})
    for binding in bindings:
        binding.set_type(pointer_type())
        for subspan in structure.users(binding):
            for user in structure.users(subspan.result):
                if user.name == "vector.gather":
                    _gather_in_one_instruction(user.opview, Address(binding))
            with ir.InsertionPoint(subspan):
                memory = Address(binding).as_memref(subspan.result.type)
            subspan.result.replace_all_uses_with(memory)
            subspan.erase()


def _gather_in_one_instruction(gather: ir.OpView, base: Address) -> None:
    """IREE would write a branch for each lane, which takes LLVM long to compile."""
    with ir.InsertionPoint(gather):
        new = base.gather(Scalar(gather.indices), Scalar(gather.mask), Scalar(gather.pass_thru))
    gather.result.replace_all_uses_with(new.value)
    gather.erase()
