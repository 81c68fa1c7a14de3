"""Locations that remember which of the user's ops a piece of IR came from."""

from iree.compiler import ir

from pyir.dialects_td.core.errors import IRError


def numbered(file: str, number: int) -> ir.Location:
    """The place of an op in a file that has no lines. Column 0 marks it."""
    return ir.Location.file(file, number, 0)


def origin(operation: ir.Operation) -> ir.Location:
    """The location for ops that stand in for `operation`: its own, tagged with its name."""
    location = operation.location
    if isinstance(location, ir.FusedLoc):
        return location
    return ir.Location.fused([location], ir.StringAttr.get(operation.name))


def describe(location: ir.Location) -> str:
    """Turn an `origin` into words for a message, such as `pd.add (model.json, op 12)`."""
    tag = location.metadata if isinstance(location, ir.FusedLoc) else None
    if tag is None or not isinstance(tag := tag.maybe_downcast(), ir.StringAttr):
        return ""
    name = tag.value
    match location.locations:
        case [ir.FileLineColLoc() as place] if place.start_col == 0:
            return f"{name} ({place.filename}, op {place.start_line})"
        case [ir.FileLineColLoc() as place]:
            return f"{name} ({place.filename}:{place.start_line}:{place.start_col})"
    return name


class blame:
    """Names `operation` in any error that does not blame an op yet.

    It is entered for each op in each pass, and a class costs a fraction of a generator.
    """

    def __init__(self, operation: ir.Operation) -> None:
        self.operation = operation

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or (isinstance(error, IRError) and error.operation is not None):
            return
        if isinstance(error, IRError):
            error.operation, error.place = self.operation, self._place()
        elif isinstance(error, Exception):
            error.add_note(self._place())

    def _place(self) -> str:
        return describe(origin(self.operation)) or self.operation.name
