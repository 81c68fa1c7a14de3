"""Reads `model.json` into a module, op for op. Mutation and Paddle's result types remain."""

import json
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, verifier
from pyir.dialects_td.core.declaration import DECLARATIONS, STOP_GRADIENT, ForwardOnly, Op
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.types import take_apart
from pyir.dialects_td.primitives.builtin import FROZEN, ParameterOp
from pyir.dialects_td.primitives.creation import FullOp, as_reals
from pyir.formats import limits
from pyir.formats.paddle.encoding import Json, decode_attributes, decode_type, op_name, results_of

NEWEST_VERSION = 4

# Attributes that say where or how Paddle runs an op, and never change its results.
_INERT = frozenset(
    {
        "_fetch_as_list",
        "chunk_id",
        "force_cpu",
        "fuse_with_relu",
        "is_test",
        "mkldnn_data_type",
        "onednn_data_type",
        "op_callstack",
        "op_device",
        "op_namescope",
        "op_role",
        "origin_id",
        "persistable",
        "place",
        "stop_gradient",
        "struct_name",
        "trainable",
        "use_cudnn",
        "use_mkldnn",
        "use_onednn",
    }
)


def read(content: bytes, file: str) -> ir.Module:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise IRError(f"not valid JSON: {error}") from None
    match document:
        case {"base_code": {"magic": "pir"} as head, "program": {"regions": [{"blocks": [block]}]}}:
            return _read_version(block, head.get("version"), file)
    raise IRError("not a program saved by Paddle 3")


def _read_version(block: Json, version: Json, file: str) -> ir.Module:
    """Versions differ in the widths of attributes and in which ones exist, so any is tried."""
    try:
        return _Reader(file).read(block)
    except IRError as error:
        if isinstance(version, int) and version > NEWEST_VERSION:
            error.reason += f" (the format is version {version}; pyir knows 1 to {NEWEST_VERSION})"
        raise


def _op_count(block: Json) -> int:
    limits.check_op_count(len(ops := block["ops"]))
    regions = (region for op in ops for region in op.get("regions", []))
    return len(ops) + sum(_op_count(inner) for region in regions for inner in region["blocks"])


class _Reader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.module = ir.Module.create()
        self.body = function.create_main(self.module)
        self.values: dict[int, ir.Value] = {}
        self.is_stopped: dict[int, bool] = {}
        self.inputs: list[str] = []
        self.outputs: list[tuple[str, ir.Value]] = []
        self.count = 0
        self.place = "the program"

    def read(self, block: Json) -> ir.Module:
        try:
            limits.check_op_count(_op_count(block))
            self._block(block, self.body, depth=0)
            with ir.InsertionPoint(self.body):
                ir.Operation.create("func.return", operands=[value for _, value in self.outputs])
            function.set_names(self.module, self.inputs, [name for name, _ in self.outputs])
        except IRError as error:
            error.place = self.place
            raise
        except (LookupError, TypeError, ValueError, AttributeError, ir.MLIRError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise IRError(f"malformed entry: {reason.splitlines()[0]}", self.place) from None
        return self.module

    def _block(self, block: Json, target: ir.Block, depth: int) -> None:
        if depth > verifier.MOST_NESTING:
            raise Unsupported(f"control flow nests more than {verifier.MOST_NESTING} deep")
        for op in block["ops"]:
            self.count += 1
            self.place = f"op {self.count}"
            self.place = f"{op_name(op)} (op {self.count})"
            with ir.InsertionPoint(target), locations.numbered(self.file, self.count):
                self._op(op, depth)

    def _op(self, op: Json, depth: int) -> None:
        name, results = op_name(op), results_of(op)
        types = [decode_type(result["TT"]) for result in results]
        if name == ParameterOp.op_name and _is_unsaved(op):
            empty = {"shape": (0,), "value": 0, "dtype": "uint8"}
            self._define(results, FullOp.create({}, empty, types).results)
            return
        if name == ParameterOp.op_name:
            made = ParameterOp.create({}, {"parameter_name": op["A"][3]}, types)
            flags = [bool(op["OA"][1])] if "OA" in op else []
            if any(flags):
                made.attributes[FROZEN] = ir.UnitAttr.get()
            self._define(results, made.results, flags)
            return

        ids = [operand["%"] for operand in op["I"]]
        operands = [self._use(id) for id in ids]
        settings = decode_attributes(op["A"])
        flags = decode_attributes(op.get("OA", [])).get(STOP_GRADIENT, [])
        if name in ("pd.data", "pd.feed"):
            self.inputs.append(settings["name"])
            argument = self.body.add_argument(types[0], ir.Location.current)
            self._define(results, [argument], flags)
        elif name == "pd.fetch":
            self.outputs.append((settings["name"], self.values[ids[0]]))
            self._define(results, operands)
        else:
            made = self._create(name, operands, settings, types, len(op.get("regions", [])))
            self._keep_cuts(made, ids, flags)
            for region, target in zip(op.get("regions", []), made.regions, strict=True):
                self._region(region, target, ids[1:], depth + 1)
            self._define(results, made.results, flags)

    @staticmethod
    def _create(
        name: str,
        operands: list[ir.Value],
        settings: dict[str, Any],
        types: list[ir.Type],
        regions: int,
    ) -> ir.Operation:
        declaration = DECLARATIONS.get(name)
        if declaration is None:  # The verifier lists all such ops at once.
            present = [operand for operand in operands if operand is not None]
            return ir.Operation.create(name, types, present, regions=regions).operation
        known = {field.name for field in declaration.attribute_fields}
        if unknown := settings.keys() - known - _INERT:
            raise Unsupported(f"the attribute {min(unknown)} is not supported")
        if "values" in settings:
            settings["values"] = as_reals(settings["values"])
        return declaration.create(_by_field(declaration, operands), settings, types)

    def _region(self, region: Json, target: ir.Region, inits: list[int], depth: int) -> None:
        (block,) = region["blocks"]
        body = target.blocks.append(*(decode_type(argument["TT"]) for argument in block["args"]))
        for argument, value in zip(block["args"], body.arguments, strict=True):
            self.values[argument["#"]] = value
        for argument, init in zip(block["args"], inits, strict=False):
            self.is_stopped[argument["#"]] = self.is_stopped.get(init, True)
        self._block(block, body, depth)

    def _use(self, id: int) -> ir.Value:
        if id != 0 and id not in self.values:
            raise IRError(f"the value {id} is used before it is defined")
        return self.values.get(id)

    def _define(self, results: list[Json], made: Any, flags: Any = ()) -> None:
        for i, (result, value) in enumerate(zip(results, made, strict=True)):
            if result["%"] != 0:
                self.values[result["%"]] = value
                self.is_stopped[result["%"]] = flags[i] if i < len(flags) else True

    def _keep_cuts(self, operation: ir.Operation, ids: list[int], flags: list[bool]) -> None:
        """Keep a `stop_gradient` flag only if the user must have set it.

        Paddle's own flags are stale around loops and arrays. It derives one only when every operand
        has it, so a flag on a result of an operand without it is the user's.
        """
        declaration = DECLARATIONS.get(operation.name)
        if not declaration or declaration.region_fields or ForwardOnly in declaration.traits:
            return
        if any(id and not self.is_stopped[id] and _holds_floats(self.values[id]) for id in ids):
            results = zip(flags, operation.results, strict=False)
            cuts = [flag and _is_float_tensor(result.type) for flag, result in results]
            if any(cuts):
                operation.attributes[STOP_GRADIENT] = ir.ArrayAttr.get(
                    list(map(ir.BoolAttr.get, cuts))
                )


def _is_unsaved(parameter: Json) -> bool:
    """The dropout state of a recurrent layer is declared as a parameter, but has no weights."""
    is_persistable = parameter.get("OA", [True])[0]
    return not is_persistable and "dropout_state" in parameter["A"][3]


def _is_float_tensor(type: ir.Type) -> bool:
    kinds = (ir.FloatType, ir.ComplexType)
    return isinstance(type, ir.RankedTensorType) and isinstance(type.element_type, kinds)


def _holds_floats(value: ir.Value) -> bool:
    if isinstance(type := value.type, ir.RankedTensorType):
        return _is_float_tensor(type)
    kind, members = take_apart(type)
    return kind == "vec" and any(map(_is_float_tensor, members))


def _by_field(declaration: type[Op], operands: list[ir.Value]) -> dict[str, Any]:
    """Paddle keeps a place for an absent operand, and puts a variadic one last."""
    fields = declaration.operand_fields
    named: dict[str, Any] = dict(zip((field.name for field in fields), operands, strict=False))
    if fields and fields[-1].is_variadic:
        named[fields[-1].name] = rest = operands[len(fields) - 1 :]
        if any(operand is None for operand in rest):
            raise IRError("an operand is missing")
    elif any(operand is not None for operand in operands[len(fields) :]):
        raise IRError(f"has {len(operands)} operands, but needs {len(fields)}")
    return named
