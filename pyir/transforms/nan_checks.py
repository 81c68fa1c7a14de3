"""Makes the first op that gives a NaN end the call."""

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.tensors import check
from pyir.dialects_td.core.values import Tensor
from pyir.transforms.dataflow import builder_with


def insert_nan_checks(module: ir.Module) -> None:
    """Check every float argument, and every float result of an op."""
    body, facts = function.body_of(module), analyse(module, IRBuilder()).facts
    names = dict(zip(body.arguments, function.input_names(module), strict=True))
    for value in list(structure.values(body)):
        x, source = facts[value], structure.producer(value)
        is_computed = source is not None and not len(source.regions)
        if isinstance(x, Tensor) and x.is_float and (is_computed or value in names):
            place = ir.Location.unknown() if source is None else locations.origin(source)
            message = (
                f"the argument {names[value]!r} holds a NaN" if value in names else "gave a NaN"
            )
            with builder_with(facts), structure.after_definition(value), place:
                check(x.equals(x), message)
