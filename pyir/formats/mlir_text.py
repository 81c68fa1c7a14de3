"""Reads a program from MLIR text, which may come from anyone.

MLIR's parser recurses without a bound, and accepts all that IREE can compile, such as code that
runs when a module is loaded. So the text is measured first, and only the program is kept.
"""

import re

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure, types, values
from pyir.dialects_td.core.errors import IRError
from pyir.formats import limits

_MOST_BRACKETS = 200
_MOST_ALIAS_USES = 1000
_MOST_RESULTS = 2**22  # The parser makes room up to each result's number before it checks that.
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}
_TOKEN = re.compile(
    r"""(?P<code>\bmodule\b|\bfunc\.func\b|"builtin\.module"|"func\.func")
    | (?P<string>"(?:[^"\\\n]|\\.)*+"?) | (?P<comment>//[^\n\r]*) | ->
    | (?P<foreign>[^\0-\x7f] | \b(?:affine_map|affine_set|affine\.\w+))
    | (?P<value>%[a-zA-Z0-9_$.-]++)(?:[\s\0]|//[^\n\r]*)*+\#0*(?P<result>\d{1,20})
    | (?P<alias>[#!][\w$.-]++)(?P<defines>(?:\s|//[^\n\r]*)*+=)?
    | (?P<opener>[(\[{<]) | (?P<closer>[)\]}>])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-9a-fA-F]{2})|.)")
_FUNCTION_ATTRIBUTES = ("sym_name", "function_type")


def read(text: str, file: str) -> ir.Module:
    _measure(text)
    try:
        module = ir.Module.parse(text)
    except ir.MLIRError as error:
        raise IRError(_first_diagnostic(error)) from None
    _keep_only_main(module)
    _normalise(module, file)
    return module


def _measure(text: str) -> None:
    opened: list[str] = []
    uses: dict[str, int] = {}  # How many aliases each alias stands for, once it is spelled out.
    results: dict[str, int] = {}
    alias, ops, room = None, 0, 0
    for token in _TOKEN.finditer(text):
        problem = ""
        if token["opener"]:
            opened.append(token[0])
            if len(opened) > _MOST_BRACKETS:
                problem = f"brackets nest more than {_MOST_BRACKETS} deep"
        elif token["closer"] and opened[-1:] == [_OPENERS[token[0]]]:
            opened.pop()
        elif token["string"] and not _is_unicode(token[0]):
            problem = "a string's escapes do not spell UTF-8"
        elif token["string"] and text.startswith("(", token.end()):
            limits.check_op_count(ops := ops + 1)
        elif (token["comment"] or token["value"]) and "//" in token[0] and "<" in opened:
            # There, MLIR may read it as code.
            problem = "a comment has no place between < and >"
        elif token["foreign"]:
            problem = f"{token[0]} has no place in a program"
        elif token["value"]:
            more = max(int(token["result"]) - results.setdefault(token["value"], 0), 0)
            results[token["value"]] += more
            if (room := room + more) > _MOST_RESULTS:
                problem = f"the numbers of results add up to more than {_MOST_RESULTS:,}"
        elif token["code"] and not opened:
            alias = None
        elif token["defines"] and not opened:
            uses[alias := token["alias"]] = 1
        elif token["alias"] and alias:
            uses[alias] += uses.get(token["alias"], 0)
            if uses[alias] > _MOST_ALIAS_USES:
                problem = f"{alias} is made of more than {_MOST_ALIAS_USES} other aliases"
        if problem:
            line = text.count("\n", 0, token.start()) + 1
            raise IRError(f"line {line}: {problem}")


def _is_unicode(literal: str) -> bool:
    """MLIR's bindings end the process if a message quotes bytes that are not."""
    try:
        _ESCAPE.sub(lambda x: bytes.fromhex((x[1] or b"20").decode()), literal.encode()).decode()
    except UnicodeError:
        return False
    return True


def _first_diagnostic(error: ir.MLIRError) -> str:
    try:
        diagnostic = error.error_diagnostics[0]
        place = ir.Location.from_attr(diagnostic.location.attr)  # This gives its subclass.
        is_known = isinstance(place, ir.FileLineColLoc)
        return (f"{place.start_line}:{place.start_col}: " if is_known else "") + diagnostic.message
    except (IndexError, UnicodeDecodeError):
        return "not valid MLIR"


def _keep_only_main(module: ir.Module) -> None:
    main = function.main_of(module)
    for operation in structure.operations(module.body):
        if operation.name != "func.func":
            raise IRError(f"a module may hold only functions, not {operation.name}")
        if operation != main:
            operation.erase()
    body = function.body_of(module)
    if not len(body.operations) or structure.terminator(body).name != "func.return":
        raise IRError("a block must end in func.return")
    inputs, outputs = function.input_names(module), function.output_names(module)
    for operation in (module.operation, main):
        for name in [name for name, _ in operation.attributes.items()]:
            if name not in _FUNCTION_ATTRIBUTES:
                del operation.attributes[name]
    function.set_names(module, inputs, outputs)


def _normalise(module: ir.Module, file: str) -> None:
    """Make locations name this file and no other, and spell opaque types in the one way."""

    def here(place: ir.Location) -> ir.Location:
        if isinstance(place, ir.FileLineColLoc):
            return ir.Location.file(file, place.start_line, place.start_col)
        return ir.Location.unknown()

    body = function.body_of(module)
    operations = [module.operation, function.main_of(module), *structure.walk(body)]
    limits.check_op_count(len(operations))
    for operation in operations:
        operation.location = here(operation.location)
        for block in structure.blocks(operation):
            for argument in block.arguments:
                argument.set_location(here(argument.location))
        with locations.blame(operation):
            for _, attribute in operation.attributes.items():
                if isinstance(
                    attribute, ir.ArrayAttr | ir.DenseI64ArrayAttr | ir.DenseF64ArrayAttr
                ):
                    limits.check_constant_size(len(attribute))
    for value in structure.values(body):
        if isinstance(value.type, ir.RankedTensorType):
            limits.check_shape(types.dims_of(value.type))
        metadata = types.metadata_of(value.type)
        value.set_type(types.with_metadata(values.of_type(value.type).type, metadata))
    function.update_type(module)
