"""The exported function's names and weights."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from iree.compiler import ir
from numpy.typing import NDArray

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp
from pyir.lowering.core.structured import create, dense_constant

Placement: TypeAlias = Literal["inline", "external", "elide"]

NAME = "ml_program.identifier"


def finish_interface(
    module: ir.Module, weights: Mapping[str, NDArray[Any]], placement: Placement
) -> list[str]:
    """Place the weights, and return the names of those that became trailing arguments.

    A parameter that the program writes becomes a global, which starts with its weight.
    """
    main, body = function.main_of(module), function.body_of(module)
    inputs, outputs = function.input_names(module), function.output_names(module)
    accesses = (ParameterOp.op_name, SetParameterOp.op_name)
    ops = [op for op in structure.walk(body) if op.name in accesses]
    written = {op.opview.parameter_name for op in ops if op.name == SetParameterOp.op_name}
    types = {op.opview.parameter_name: (op.results or op.operands)[0].type for op in ops}

    def contents(name: str) -> ir.Attribute:
        if placement == "elide" or name not in weights:
            return ir.Attribute.parse(f"dense_resource<__elided__> : {types[name]}")
        constant = dense_constant(weights[name], types[name]).owner
        value = constant.attributes["value"]
        constant.erase()
        return value

    external = sorted(types.keys() - written, key=str.encode) if placement == "external" else []
    arguments = {name: body.add_argument(types[name], ir.Location.name(name)) for name in external}
    with ir.InsertionPoint(main):
        for name in sorted(written):
            declare_global(_symbol(name), contents(name), types[name])
    for op in ops:
        name = op.opview.parameter_name
        with ir.InsertionPoint(op), ir.Location.name(name, op.location):
            if op.name == SetParameterOp.op_name:
                create("ml_program.global_store", [], op.operands, **_refer(_symbol(name)))
            elif name in arguments:
                op.result.replace_all_uses_with(arguments[name])
            elif name in written:
                op.result.replace_all_uses_with(load_global(_symbol(name), types[name]))
            else:
                constant = create("arith.constant", [types[name]], value=contents(name))
                op.result.replace_all_uses_with(constant.result)
        op.erase()
    for key, names in (("arg_attrs", inputs + external), ("res_attrs", outputs)):
        entries = [ir.DictAttr.get({NAME: ir.StringAttr.get(name)}) for name in names]
        main.attributes[key] = ir.ArrayAttr.get(entries)
    main.attributes["sym_name"] = ir.StringAttr.get("main")
    function.update_type(module)
    return external


def _symbol(name: str) -> str:
    return f"state.{name}"


def _refer(symbol: str) -> dict[str, ir.Attribute]:
    return {"global": ir.FlatSymbolRefAttr.get(symbol)}


def load_global(name: str, type: ir.Type) -> ir.Value:
    return create("ml_program.global_load", [type], **_refer(name)).result


def declare_global(
    name: str, value: ir.Attribute, type: ir.Type, visibility: str = "private"
) -> None:
    create(
        "ml_program.global",
        [],
        sym_name=ir.StringAttr.get(name),
        sym_visibility=ir.StringAttr.get(visibility),
        type=ir.TypeAttr.get(type),
        is_mutable=ir.UnitAttr.get(),
        value=value,
    )
