"""`pyir ops`."""

import argparse
import json

from pyir.introspection import FieldInfo, OpInfo, op_info, op_names


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="OP", help="the ops to show (default: all)")
    parser.add_argument("--json", action="store_true", help="print names and traits as JSON")


def main(options: argparse.Namespace) -> None:
    infos = [op_info(name) for name in options.names or op_names()]
    if options.json:
        rows = ({"name": x.name, "traits": x.traits, "has_vjp": x.has_vjp} for x in infos)
        print("[\n", ",\n ".join(map(json.dumps, rows)), "\n]")
        return
    for info in infos:
        notes = ", ".join([*info.traits, "differentiable"] if info.has_vjp else info.traits)
        print(f"{signature(info)}\n    {info.summary} [{notes}]")


def signature(info: OpInfo) -> str:
    arguments = ", ".join(map(_argument, info.inputs + info.attributes))
    return f"{info.name}({arguments}) -> {', '.join(map(_argument, info.outputs)) or '()'}"


def _argument(field: FieldInfo) -> str:
    default = getattr(field.default, "name", field.default)  # A dtype prints as its name.
    name = f"*{field.name}" if field.is_variadic else field.name
    return name if field.is_required else f"{name}={default!r}"
