"""Writes a module as Paddle's `model.json`."""

import itertools
import json
from collections import Counter
from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import attributes, dtypes, function, locations, structure, values
from pyir.dialects_td.core.declaration import DECLARATIONS, STOP_GRADIENT
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.primitives.builtin import FROZEN, ParameterOp, SetParameterOp
from pyir.formats.paddle.encoding import Json, encode_name, encode_type
from pyir.formats.paddle.legalise import IN_PLACE, legalise
from pyir.formats.paddle.signatures import OpSignature, encode_attribute, signatures

_VERSION = 4
# Paddle defines these by hand, so its list of signatures lacks them.
_STRUCTURAL = {
    "pd.if": {},
    "pd.while": {},
    "pd.pylayer": {"backward_function_id": "i32"},
    "pd_cf.yield": {},
    "pd_builtin.combine": {},
    "pd_builtin.split": {},
    "pd_builtin.slice": {"index": "i32"},
}
_RENAMED = {pure.op_name: name for pure, name in IN_PLACE.items()}


def write(module: ir.Module) -> bytes:
    """This changes `module`, and may leave it with fewer parameters."""
    legalise(module)
    body = function.body_of(module)
    known = {*_STRUCTURAL, *_RENAMED, ParameterOp.op_name, SetParameterOp.op_name, "func.return"}
    names = (op.name for op in structure.walk(body))
    if foreign := Counter(name for name in names if name not in known and name not in signatures()):
        listed = ", ".join(f"{name} ({count})" for name, count in sorted(foreign.items()))
        raise Unsupported(f"Paddle's format cannot hold these ops: {listed}")
    header = {"magic": "pir", "trainable": True, "version": _VERSION}
    document = {"base_code": header, "program": {"regions": [_Writer().program(module)]}}
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


class _Writer:
    def __init__(self) -> None:
        self.ids: dict[ir.Value, int] = {}
        self.results, self.arguments = itertools.count(1), itertools.count(-1, -1)
        self.regions = itertools.count()
        self.parameters: dict[str, ir.Value] = {}
        self.stopped: set[ir.Value] = set()

    def program(self, module: ir.Module) -> Json:
        body, region = function.body_of(module), self._region()
        ops = region["blocks"][0]["ops"]
        operations = list(structure.walk(body))
        ops += self._parameters([op for op in operations if op.name == ParameterOp.op_name])
        ops += map(self._data, function.input_names(module), body.arguments)
        ops += self._ops(structure.operations(body)[:-1])
        outputs = _distinct(function.output_names(module), function.input_names(module))
        for column, value in enumerate(structure.yielded(body)):
            fetch = self._op("pd.fetch", [value], {"name": outputs[column], "col": column}, [])
            fetch["O"] = [{"%": next(self.results), "TT": encode_type(value.type)}]
            fetch["OA"] = [encode_attribute("persistable", "bool[]", [True]), self._flags([value])]
            ops.append(fetch)
        return region

    def _region(self, arguments: Sequence[ir.Value] = ()) -> Json:
        self.ids.update(zip(arguments, self.arguments, strict=False))
        self.stopped.update(x for x in arguments if not _is_float(x))
        declared = [{"#": self.ids[x], "TT": encode_type(x.type)} for x in arguments]
        number = next(self.regions)
        block = {"#": f"block_{number}", "args": declared, "ops": []}
        return {"#": f"region_{number}", "blocks": [block]}

    def _define(self, results: Sequence[ir.Value]) -> list[Json]:
        self.ids.update(zip(results, self.results, strict=False))
        self.stopped.update(x for x in results if not _is_float(x))
        return [{"%": self.ids[x], "TT": encode_type(x.type)} for x in results]

    def _flags(self, results: Sequence[ir.Value]) -> Json:
        return encode_attribute(STOP_GRADIENT, "bool[]", [x in self.stopped for x in results])

    def _parameters(self, reads: Sequence[ir.Operation]) -> list[Json]:
        """Each is read once, at the start."""
        ops = []
        for read in reads:
            name, value = read.opview.parameter_name, read.result
            if self.parameters.setdefault(name, value) == value:
                (result,) = self._define([value])
                if FROZEN in read.attributes:
                    self.stopped.add(value)
                flags = [1, int(value in self.stopped), int(value not in self.stopped)]
                op = {"#": "p", "A": [0, 1, 1, name], "O": result, "OA": flags, "DA": [], "QA": []}
                ops.append(op)
            self.ids[value] = self.ids[self.parameters[name]]
        return ops

    def _data(self, name: str, value: ir.Value) -> Json:
        if name in self.parameters:
            raise Unsupported(f"Paddle cannot have an input and a parameter named {name!r}")
        shape = [max(extent, -1) for extent in value.type.shape]
        dtype = dtypes.from_mlir(value.type.element_type)
        return self._op("pd.data", [], {"name": name, "shape": shape, "dtype": dtype}, [value])

    def _ops(self, operations: Sequence[ir.Operation]) -> list[Json]:
        ops = []
        for operation in operations:
            if operation.name != ParameterOp.op_name:
                with locations.blame(operation):
                    ops.append(self._operation(operation))
        return ops

    def _operation(self, operation: ir.Operation) -> Json:
        if operation.name == SetParameterOp.op_name:
            target = self.parameters[operation.opview.parameter_name]
            op = self._op("pd.assign_out_", [operation.operands[0], target], {}, [])
            result = {"%": next(self.results), "TT": encode_type(target.type)}
            return op | {"O": [result], "OA": [self._flags([target])]}
        declaration, view = DECLARATIONS[operation.name], operation.opview
        groups = declaration.operands_of(operation).values()
        operands = [x for group in groups for x in (group if isinstance(group, tuple) else [group])]
        settings = {field.name: getattr(view, field.name) for field in declaration.attribute_fields}
        if settings.get("dtype", "") is None and hasattr(operation.results[0].type, "shape"):
            settings["dtype"] = dtypes.from_mlir(operation.results[0].type.element_type)
        self._derive_stops(operation)
        name = _RENAMED.get(operation.name, operation.name)
        op = self._op(name, operands, settings, list(operation.results))
        for block in structure.blocks(operation):
            op.setdefault("regions", []).append(region := self._region(list(block.arguments)))
            region["blocks"][0]["ops"] = self._ops(structure.operations(block))
        return op

    def _derive_stops(self, operation: ir.Operation) -> None:
        """Flag the user's cuts, and what no gradient can reach."""
        declaration, results = DECLARATIONS[operation.name], list(operation.results)
        is_constant = all(x in self.stopped for x in operation.operands)
        if declaration.stops_gradient() or (is_constant and not declaration.region_fields):
            self.stopped.update(x for x in results if isinstance(x.type, ir.RankedTensorType))
        elif STOP_GRADIENT in operation.attributes:
            cuts = attributes.from_mlir(operation.attributes[STOP_GRADIENT])
            self.stopped.update(itertools.compress(results, cuts))

    def _op(
        self, name: str, operands: Sequence[ir.Value], settings: Json, results: Sequence[ir.Value]
    ) -> Json:
        signature = signatures().get(name) or OpSignature(len(operands), _STRUCTURAL[name])
        ids = [0 if x is None else self.ids[x] for x in operands]
        if any(ids[signature.operand_count :]):
            raise Unsupported(f"Paddle's op takes only {signature.operand_count} operands")
        ids = [*ids, *[0] * signature.operand_count][: signature.operand_count]
        kinds = signature.attributes.items()
        return {
            "#": encode_name(name),
            "A": [encode_attribute(key, kind, settings.get(key)) for key, kind in kinds],
            "I": [{"%": id} for id in ids],
            "O": self._define(results),
            "OA": [self._flags(results)] if results else [],
        }


def _is_float(value: ir.Value) -> bool:
    return values.is_differentiable(values.of_type(value.type))


def _distinct(outputs: Sequence[str], inputs: Sequence[str]) -> Sequence[str]:
    """Paddle keeps inputs and outputs in one scope, by name."""
    if repeated := [name for name, count in Counter([*inputs, *outputs]).items() if count > 1]:
        raise Unsupported(f"Paddle cannot have two inputs or outputs named {repeated[0]!r}")
    return outputs
