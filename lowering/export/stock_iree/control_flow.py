"""Forms of loops and branches that IREE follows."""

from collections.abc import Sequence

from iree.compiler import ir
from iree.compiler.passmanager import PassManager

from pyir.dialects_td.core import function, structure
from pyir.lowering.core.scalar import Scalar, select
from pyir.lowering.core.structured import create, host_operations
from pyir.lowering.export.stock_iree.opaque import Opaque


def adapt_control_flow(module: ir.Module, opaque: Opaque) -> None:
    """Afterwards the function may have several blocks."""
    _straighten_joins(module)
    body = function.body_of(module)
    ops = host_operations(body)
    has_updates = any(op.name == "tensor.insert_slice" and op.block != body for op in ops)
    if any(_is_dynamic(x.type) for op in ops for x in op.results):
        for edge in (op for op in ops if op.name in ("scf.while", "scf.yield")):
            with ir.InsertionPoint(edge), edge.location:
                _isolate_tensors(edge, opaque)
                if edge.name == "scf.while" or edge.parent.name == "scf.while":
                    _hide_integers(edge, opaque)
    # IREE loses track of which buffer an update in a region overwrites, but follows branches well.
    if has_updates:
        _select_in_payloads(ops)
        PassManager.parse("builtin.module(convert-scf-to-cf)").run(module.operation)


def _select_in_payloads(ops: Sequence[ir.Operation]) -> None:
    """The body of a `linalg.generic` must stay one block. Its branches only skip arithmetic."""
    payloads = (structure.blocks(op)[0] for op in ops if op.name == "linalg.generic")
    for branch in [op for block in payloads for op in structure.walk(block) if op.name == "scf.if"]:
        blocks = structure.blocks(branch)
        for block in blocks:
            for operation in structure.operations(block)[:-1]:
                operation.move_before(branch)
        with ir.InsertionPoint(branch), branch.location:
            for result, *choices in zip(
                branch.results, *map(structure.yielded, blocks), strict=True
            ):
                chosen = select(Scalar(branch.operands[0]), *map(Scalar, choices))
                result.replace_all_uses_with(chosen.value)
        structure.erase(branch)


def _hide_integers(edge: ir.Operation, opaque: Opaque) -> None:
    """IREE's range analysis stops updating an aligned size once that may be of any size.

    A loop whose sizes start from constants would allocate, on every trip, what the first needs.
    This also keeps a loop's entry and its end apart, whose merger would carry a 32-bit condition.
    """
    for i, x in enumerate(map(Scalar, list(edge.operands))):
        if isinstance(x.type, ir.IntegerType):
            edge.operands[i] = opaque.integer(x).value


def _isolate_tensors(edge: ir.Operation, opaque: Opaque) -> None:
    """Give a buffer of its own to each tensor of dynamic shape that `edge` passes on.

    IREE packs the results of neighbouring kernels into one buffer, at aligned offsets. Its range
    analysis gives those no range at all, so where two paths meet, the other path's offset wins.
    """
    for i, x in enumerate(list(edge.operands)):
        if _is_dynamic(x.type) and (_is_packed(x, edge) or _only_chooses(edge, i)):
            edge.operands[i] = opaque.isolated(x)


def _is_packed(x: ir.Value, edge: ir.Operation) -> bool:
    """What has been passed on before is alone already, but IREE may copy it for a loop."""
    source = structure.producer(x)
    return edge.name == "scf.while" or not (source is None or source.name.startswith("scf."))


def _only_chooses(edge: ir.Operation, i: int) -> bool:
    """IREE makes an elementwise select of such an `if`, whatever the shapes of the two tensors."""
    return edge.parent.name == "scf.if" and all(
        structure.defining_block(structure.yielded(branch)[i]) != branch
        for branch in structure.blocks(edge.parent)
    )


def _is_dynamic(type: ir.Type) -> bool:
    return isinstance(type, ir.RankedTensorType) and not type.has_static_shape


def _straighten_joins(module: ir.Module) -> None:
    """Put the carries that are not results last, and pass every integer on in 64 bits.

    IREE's stream dialect pairs a loop's operands with its results by position, and in its VM a
    32-bit block argument can overwrite half of a 64-bit one.
    """
    ops = [
        op for op in host_operations(function.body_of(module)) if op.name in ("scf.if", "scf.while")
    ]
    for op in reversed(ops):
        with op.location:
            if op.name == "scf.while":
                _straighten(op)
            elif any(x.type != _wide(x.type) for x in op.results):
                _widen_results(op)


def _straighten(loop: ir.Operation) -> None:
    header, body = structure.blocks(loop)
    carries, passed = list(header.arguments), structure.yielded(header)[1:]
    order = sorted(
        range(len(carries)),
        key=lambda i: passed.index(carries[i]) if carries[i] in passed else len(passed),
    )
    with ir.InsertionPoint(loop):
        inits = _widen([loop.operands[i] for i in order])
        new = create("scf.while", [_wide(x.type) for x in passed], inits, regions=2)
        _narrow(list(loop.results), list(new.results))
    condition, last = structure.terminator(header), structure.terminator(body)
    with ir.InsertionPoint(condition):
        structure.recreate(condition, [condition.operands[0], *_widen(passed)])
    with ir.InsertionPoint(last):
        structure.recreate(last, _widen([last.operands[i] for i in order]))
    _replace_arguments(header, [carries[i] for i in order])
    _replace_arguments(body, list(body.arguments))
    for block, region in zip((header, body), new.regions, strict=True):
        block.append_to(region)
    structure.erase(loop)


def _widen_results(branch: ir.Operation) -> None:
    with ir.InsertionPoint(branch):
        new = create("scf.if", [_wide(x.type) for x in branch.results], branch.operands, regions=2)
        _narrow(list(branch.results), list(new.results))
    for block, region in zip(structure.blocks(branch), new.regions, strict=True):
        with ir.InsertionPoint(last := structure.terminator(block)):
            structure.recreate(last, _widen(list(last.operands)))
        block.append_to(region)
    structure.erase(branch)


def _replace_arguments(block: ir.Block, old: Sequence[ir.Value]) -> None:
    new = [block.add_argument(_wide(x.type), ir.Location.current) for x in old]
    with ir.InsertionPoint.at_block_begin(block):
        _narrow(old, new)
    for _ in old:
        block.erase_argument(0)


def _wide(type: ir.Type) -> ir.Type:
    return ir.IntegerType.get_signless(64) if isinstance(type, ir.IntegerType) else type


def _widen(values: Sequence[ir.Value]) -> list[ir.Value]:
    def widen(x: Scalar) -> Scalar:
        if x.type == _wide(x.type):
            return x
        return x.convert("extui" if x.type.width == 1 else "extsi", _wide(x.type))

    return [widen(Scalar(value)).value for value in values]


def _narrow(old: Sequence[ir.Value], wide: Sequence[ir.Value]) -> None:
    """Make the users of `old` read `wide`."""
    for value, x in zip(old, map(Scalar, wide), strict=True):
        if x.type != value.type:
            x = x.differs(0) if value.type.width == 1 else x.convert("trunci", value.type)
        value.replace_all_uses_with(x.value)
