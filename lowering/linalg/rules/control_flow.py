"""`if` and `while`. Their regions are already lowered, and move into `scf` ops."""

from collections.abc import Sequence

from iree.compiler import ir
from iree.compiler.dialects import scf

from pyir.dialects_td.core import structure
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp
from pyir.lowering.core import elements, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.builder import LinalgBuilder, lowering


def passed_type(type: ir.Type) -> ir.Type:
    return type.element_type if elements.is_host_scalar(type) else type


def pass_on(values: Sequence[ir.Value], types: Sequence[ir.Type]) -> list[ir.Value]:
    """Give values the form in which those of `types` cross a region's edge."""

    def convert(value: ir.Value, type: ir.Type) -> ir.Value:
        if elements.is_host_scalar(type):
            return structured.extract(value).value
        return structured.cast(value, type) if isinstance(type, ir.RankedTensorType) else value

    return [convert(value, type) for value, type in zip(values, types, strict=True)]


def receive(values: Sequence[ir.Value], types: Sequence[ir.Type]) -> tuple[ir.Value, ...]:
    """The inverse of `pass_on`."""
    return tuple(
        structured.from_elements([Scalar(value)], type.shape)
        if elements.is_host_scalar(type)
        else value
        for value, type in zip(values, types, strict=True)
    )


def _replace_yield(block: ir.Block, types: Sequence[ir.Type]) -> None:
    last = structure.terminator(block)
    with ir.InsertionPoint(last):
        scf.yield_(pass_on(list(last.operands), types))
    last.erase()


def _condition_type() -> ir.Type:
    return ir.RankedTensorType.get([], ir.IntegerType.get_signless(1))


@lowering(IfOp)
def lower_if(op: IfOp, b: LinalgBuilder) -> tuple[ir.Value, ...]:
    types = [result.ir.type for result in op.outputs]
    condition = structured.extract(op.cond.ir).value
    branch = structured.create("scf.if", list(map(passed_type, types)), [condition], regions=2)
    for block, region in zip((op.true_block, op.false_block), branch.regions, strict=True):
        _replace_yield(block, types)
        block.append_to(region)
    return receive(branch.results, types)


@lowering(WhileOp)
def lower_while(op: WhileOp, b: LinalgBuilder) -> tuple[ir.Value, ...]:
    """The condition is carried too, so that the loop's first region only passes values on."""
    types = [_condition_type(), *(argument.type for argument in op.body.arguments)]
    inits = pass_on(list(op.operation.operands), types)
    passed = list(map(passed_type, types))
    loop = structured.create("scf.while", passed, inits, regions=2)
    header = loop.regions[0].blocks.append(*passed)
    with ir.InsertionPoint(header):
        scf.condition(header.arguments[0], list(header.arguments))

    body = op.body
    _replace_yield(body, types)
    old = list(body.arguments)
    new = [body.add_argument(type, ir.Location.current) for type in passed]
    with ir.InsertionPoint.at_block_begin(body):
        for argument, value in zip(old, receive(new[1:], types[1:]), strict=True):
            argument.replace_all_uses_with(value)
            del b.facts[argument]
            body.erase_argument(0)
    body.append_to(loop.regions[1])
    return receive(list(loop.results)[1:], types[1:])
