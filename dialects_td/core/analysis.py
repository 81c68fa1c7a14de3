"""Shape inference over a whole program. It is also the verifier's semantic half."""

from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import builder, function, locations, structure, types
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.inference_cache import key_of, of_input, remembered
from pyir.dialects_td.core.nests import Nest
from pyir.dialects_td.core.values import Value


class RegionOp(Op):
    """An op whose shape rule needs the facts about its regions."""

    def infer_regions(self, analysis: "Analysis") -> Sequence[Value]:
        raise NotImplementedError


class Analysis:
    """Finds the facts about each value, and gives them to `target`."""

    def __init__(self, target: IRBuilder) -> None:
        self.target = target
        self.nest = Nest()

    def run(self, module: ir.Module) -> None:
        body = function.body_of(module)
        self.block(body, list(map(of_input, body.arguments)))

    def block(self, block: ir.Block, arguments: Sequence[Value]) -> list[Value]:
        """Return the values that `block` yields, given its arguments."""
        self.target.bind_block(block, arguments)
        *operations, last = structure.operations(block)
        for operation in operations:
            with locations.blame(operation):
                self.operation(operation)
        return [self.target.facts[value] for value in last.operands]

    def inline(
        self, block: ir.Block, arguments: Sequence[Value], also: Sequence[ir.Value] = ()
    ) -> list[Value]:
        """Copy `block` here. Return what the copy would yield, and then the copies of `also`."""
        copies = dict(zip(block.arguments, (value.ir for value in arguments), strict=True))
        *operations, last = structure.operations(block)
        for operation in operations:
            with locations.blame(operation):
                self.operation(structure.clone(operation, copies))
        return [self.target.facts[copies.get(value, value)] for value in [*last.operands, *also]]

    def operation(self, operation: ir.Operation) -> None:
        facts, defined = self.target.facts, list(operation.results)
        if len(operation.regions):
            results = self._infer(operation)
        else:
            # A key from MLIR's own attributes and types saves reading the op.
            key = (
                operation.name,
                *operation.attributes.items(),
                *[key_of(facts[operand]) for operand in operation.operands],
                *[result.type for result in defined],
            )
            results = remembered(key, self._infer, operation)
        if len(results) != len(defined):
            raise IRError(f"has {len(defined)} results, but gives {len(results)}")
        self.target.bind(defined, results)

    def _infer(self, operation: ir.Operation) -> list[Value]:
        op = DECLARATIONS[operation.name].read(operation, self.target.facts.__getitem__)
        return list(op.infer_regions(self)) if isinstance(op, RegionOp) else builder.infer(op)


def refine_types(module: ir.Module, facts: dict[ir.Value, Value]) -> None:
    """Write what the facts say into the types. A result with no metadata takes its operand's."""
    declared = {ir_value.type for ir_value in facts}
    is_plain = all(types.metadata_of(type) is types.PLAIN for type in declared)
    for ir_value, value in facts.items():
        ir_value.set_type(value.type if is_plain else _with_metadata(ir_value, value.type))
    function.update_type(module)


def _with_metadata(value: ir.Value, type: ir.Type) -> ir.Type:
    metadata, source = types.metadata_of(value.type), structure.producer(value)
    if metadata is types.PLAIN and source is not None and len(source.operands):
        first = source.operands[0].type
        is_same_shape = getattr(first, "shape", 0) == getattr(type, "shape", 1)
        metadata = types.metadata_of(first).passed_on(is_same_shape)
    return types.with_metadata(type, metadata)


def analyse(module: ir.Module, target: IRBuilder) -> IRBuilder:
    """Give `target` the facts about a program, and bring the program's types up to date."""
    Analysis(target).run(module)
    refine_types(module, target.facts)
    return target
