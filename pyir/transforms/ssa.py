"""Turns mutation into SSA.

In Paddle a value is a variable: the result of an in-place op is the variable that it overwrote, and
a region may write a variable that it neither carries nor yields.
"""

from collections import defaultdict

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.ops.effects.mutation import ReplaceDataOp, ShareDataInPlaceOp
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.dialects_td.primitives.control_flow import WhileOp

Variable = int
Bindings = dict[Variable, ir.Value]


def to_ssa(module: ir.Module) -> None:
    """Replace each in-place op by its pure twin, and pass written values through control flow."""
    body = function.body_of(module)
    if any(map(_is_in_place, structure.op_names(body))):
        _convert(body)
    function.update_type(module)


def _is_in_place(name: str) -> bool:
    return name in DECLARATIONS and DECLARATIONS[name].pure_twin is not None


def _convert(body: ir.Block) -> None:
    converter = _Converter(body)
    parameters = [op for op in structure.operations(body) if op.name == ParameterOp.op_name]
    final = converter.convert(body, {})
    with ir.InsertionPoint(structure.terminator(body)):
        for parameter in parameters:
            value = final.get(converter.variables.get(parameter.result, -1), parameter.result)
            if value != parameter.result:
                name = parameter.opview.parameter_name
                SetParameterOp.create({"value": value}, {"parameter_name": name}, [])
    for operation in reversed(converter.replaced):
        structure.erase(operation)


def _writes(operation: ir.Operation) -> list[tuple[ir.Value, ir.Value]]:
    """Each result that overwrites an operand, with that operand."""
    declaration = DECLARATIONS.get(operation.name)
    if declaration is None or declaration.pure_twin is None:
        return []
    with locations.blame(operation):
        view = operation.opview
        pairs = [
            (getattr(view, a), getattr(view, b)) for a, b in declaration.overwrites(view).items()
        ]
    # `add_n_` overwrites the first member of its vector.
    return [(result, _first_member(target)) for result, target in pairs]


def _first_member(value: ir.Value) -> ir.Value:
    source = structure.producer(value)
    is_vector = source is not None and source.name == "pd_builtin.combine"
    return source.operands[0] if is_vector and len(source.operands) else value  # type: ignore[union-attr]


class _Converter:
    """Variables that `detach` made from one another share storage, but not their gradients."""

    def __init__(self, body: ir.Block) -> None:
        self.variables: dict[ir.Value, Variable] = {}
        self.storage: list[Variable] = []
        self.written_in: dict[ir.Block, set[Variable]] = {}
        self.replaced: list[ir.Operation] = []
        self._scan(body)
        self.sharers: dict[Variable, list[Variable]] = defaultdict(list)
        for variable, storage in enumerate(self.storage):
            self.sharers[storage].append(variable)

    def _variable(self, value: ir.Value) -> Variable:
        if value not in self.variables:
            self.variables[value] = len(self.storage)
            self.storage.append(len(self.storage))
        return self.variables[value]

    def _scan(self, block: ir.Block) -> set[Variable]:
        """Find the variables, and return the storage that `block` writes."""
        written: set[Variable] = set()
        for operation in structure.operations(block):
            for result, target in _writes(operation):
                storage = self.storage[self._variable(target)]
                if operation.name == ShareDataInPlaceOp.op_name:
                    self.storage[self._variable(result)] = storage
                else:
                    self.variables[result] = self.variables[target]
                    written.add(storage)
            for inner in structure.blocks(operation):
                self.written_in[inner] = self._scan(inner)
                written |= self.written_in[inner]
        return written

    def convert(self, block: ir.Block, outer: Bindings) -> Bindings:
        """Rewrite `block`, and return the value of each variable at its end."""
        bindings = dict(outer)
        self._define(list(block.arguments), list(block.arguments), bindings)
        for operation in structure.operations(block):
            results, writes = list(operation.results), _writes(operation)
            for i, operand in enumerate(operation.operands):
                if operand in self.variables:
                    operation.operands[i] = bindings[self.variables[operand]]
            if len(operation.regions):
                self._convert_regions(operation, bindings)
            elif _is_in_place(operation.name):
                self._convert_write(operation, [result for result, _ in writes], bindings)
            else:
                self._define(results, results, bindings)
        return bindings

    def _define(self, old: list[ir.Value], new: list[ir.Value], bindings: Bindings) -> None:
        for before, after in zip(old, new, strict=False):
            if before in self.variables:
                bindings[self.variables[before]] = after
            elif before != after:
                before.replace_all_uses_with(after)

    def _convert_write(
        self, operation: ir.Operation, written: list[ir.Value], bindings: Bindings
    ) -> None:
        twin = DECLARATIONS[operation.name].pure_twin
        assert twin is not None
        with ir.InsertionPoint(operation), operation.location:
            types = [result.type for result in operation.results]
            attributes = dict(operation.attributes.items())
            pure = ir.Operation.create(twin.op_name, types, list(operation.operands), attributes)
            self._define(list(operation.results), list(pure.results), bindings)
            if operation.name == ShareDataInPlaceOp.op_name:
                written = []  # It shares storage, and changes none.
            for result in written:
                variable = self.variables[result]
                for sharer in self.sharers[self.storage[variable]]:
                    if sharer != variable and sharer in bindings:
                        operands = {"x": bindings[sharer], "data": bindings[variable]}
                        bindings[sharer] = ReplaceDataOp.create(operands, {}, [result.type]).result
        self.replaced.append(operation)

    def _convert_regions(self, operation: ir.Operation, bindings: Bindings) -> None:
        written = {x for block in structure.blocks(operation) for x in self.written_in[block]}
        sharers = (variable for storage in sorted(written) for variable in self.sharers[storage])
        carried = [variable for variable in sharers if variable in bindings]
        inits = [bindings[variable] for variable in carried]
        is_loop = operation.name == WhileOp.op_name
        for block in structure.blocks(operation):
            entry = dict(bindings)
            if is_loop:
                for variable, init in zip(carried, inits, strict=True):
                    entry[variable] = block.add_argument(init.type, operation.location)
            final = self.convert(block, entry)
            last = structure.terminator(block)
            structure.recreate(last, [*last.operands, *(final[variable] for variable in carried)])

        named = [self.variables.pop(result, None) for result in operation.results]
        operands = [*operation.operands, *(inits if is_loop else [])]
        new = structure.recreate(operation, operands, added=[init.type for init in inits])
        for name, result in zip([*named, *carried], new.results, strict=True):
            if name is not None:
                self.variables[result], bindings[name] = name, result
