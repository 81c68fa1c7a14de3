"""Complex tensors at the edge of an exported function. Inside it, they are pairs of reals."""

from collections.abc import Container, Iterable

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create
from pyir.lowering.export.interface import NAME


def restore_complex_types(
    module: ir.Module, arguments: Container[str], results: Iterable[int]
) -> None:
    """Make the `arguments` of these names complex, and the `results` at these positions."""
    main, body = function.main_of(module), function.body_of(module)
    for argument, attributes in zip(body.arguments, main.attributes["arg_attrs"], strict=True):
        if attributes[NAME].value in arguments:
            *shape, _ = argument.type.shape
            element = ir.ComplexType.get(argument.type.element_type)
            structure.retype(argument, ir.RankedTensorType.get(shape, element), _to_pairs)
    last = structure.terminator(body)
    with ir.InsertionPoint(last):
        for i in results:
            last.operands[i] = _from_pairs(last.operands[i])
    function.update_type(module)


def _to_pairs(z: ir.Value) -> ir.Value:
    part, rank = z.type.element_type.element_type, z.type.rank

    def body(number: Scalar) -> Scalar:
        real, imag = (create(f"complex.{x}", [part], [number.value]).result for x in ("re", "im"))
        return scalar.select(structured.loop_index(rank) < 1, Scalar(real), Scalar(imag))

    pairs = structured.empty([*structured.sizes_of(z), 2], part)
    return structured.generic([(z, range(rank))], pairs, body)


def _from_pairs(pairs: ir.Value) -> ir.Value:
    element, rank = ir.ComplexType.get(pairs.type.element_type), pairs.type.rank - 1

    def body() -> Scalar:
        place = list(map(structured.loop_index, range(rank)))
        parts = [structured.extract(pairs, [*place, i]).value for i in (0, 1)]
        return Scalar(create("complex.create", [element], parts).result)

    return structured.generic([], structured.empty(structured.sizes_of(pairs)[:-1], element), body)
