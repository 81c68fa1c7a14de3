"""The function that holds a program: `@main`, whose arguments and results have names."""

from collections.abc import Sequence

from iree.compiler import ir
from iree.compiler.dialects import func

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.declaration import ALIAS
from pyir.dialects_td.core.errors import IRError


def create_main(module: ir.Module) -> ir.Block:
    """Add an empty `@main`, and return its body."""
    with ir.InsertionPoint(module.body):
        return func.FuncOp("main", ([], [])).add_entry_block()


def main_of(module: ir.Module) -> ir.Operation:
    """`@main`, or else the module's only function."""
    functions = [op for op in structure.operations(module.body) if op.name == "func.func"]
    named = [op for op in functions if op.attributes["sym_name"].value == "main"]
    match named or functions:
        case [function] if len(structure.blocks(function)) == 1:
            return function
    raise IRError("a program is one func.func, or the one named @main, with a single block")


def body_of(module: ir.Module) -> ir.Block:
    return structure.blocks(main_of(module))[0]


def _names(module: ir.Module, key: str, prefix: str, count: int) -> list[str]:
    attributes = main_of(module).attributes
    entries = list(attributes[key]) if key in attributes else [{}] * count
    names = [entry[ALIAS] if ALIAS in entry else None for entry in entries]  # noqa: SIM401
    return [
        n.value if isinstance(n, ir.StringAttr) else f"{prefix}{i}" for i, n in enumerate(names)
    ]


def input_names(module: ir.Module) -> list[str]:
    return _names(module, "arg_attrs", "x", len(body_of(module).arguments))


def output_names(module: ir.Module) -> list[str]:
    return _names(module, "res_attrs", "out", len(structure.yielded(body_of(module))))


def set_names(module: ir.Module, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    for key, names in (("arg_attrs", inputs), ("res_attrs", outputs)):
        entries = [ir.DictAttr.get({ALIAS: ir.StringAttr.get(name)}) for name in names]
        main_of(module).attributes[key] = ir.ArrayAttr.get(entries)
    update_type(module)


def update_type(module: ir.Module) -> None:
    """Make the function's type agree with its body."""
    body = body_of(module)
    results = [value.type for value in structure.yielded(body)]
    type = ir.FunctionType.get([argument.type for argument in body.arguments], results)
    main_of(module).attributes["function_type"] = ir.TypeAttr.get(type)
