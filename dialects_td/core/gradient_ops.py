"""Gradient ops. Each op with a Vjp rule has one, which is derived from its declaration.

    %dx, %dy = "pd.multiply.grad"(%x, %y, %out, %out_grad) {wrt = "x,y"}

It takes the op's operands and attributes, its results, and their cotangents. It gives a cotangent
for each operand in `wrt`, and its decomposition is the rule.

Where the rule's answer is `Sparse`, the op also takes the sum so far, and gives the new sum. For
each answer that is `Conditional`, a further result says whether it is present.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, TypeAlias

from pyir.dialects_td.core import builder, context
from pyir.dialects_td.core.builder import Builder, IRBuilder
from pyir.dialects_td.core.cotangents import Conditional, Sparse, checked, shaped_like, zeros_like
from pyir.dialects_td.core.declaration import (
    DECLARATIONS,
    DERIVATIONS,
    External,
    NotSpeculatable,
    Op,
)
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Field, Results, Variadic
from pyir.dialects_td.core.inference_cache import key_of
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.types import are_compatible
from pyir.dialects_td.core.values import SelectedRows, Tensor, Value, Vector

Answer: TypeAlias = Value | Sparse | Conditional
# The cotangent of each result of an op, or `None`.
Seeds: TypeAlias = Sequence[Value | None]

_SUFFIX = "grad"
_PREVIEWS: dict[tuple[Any, ...], dict[str, Answer]] = context.temporary_dict()


class GradientOp(Op, traits=[NotSpeculatable]):
    forward_op: ClassVar[type[Op]]

    @classmethod
    def _register(cls, name: str) -> None:
        """`DECLARATIONS` derives the op from its name, so it needs no entry and has no builder."""
        cls.op_name = name

    def infer(self) -> tuple[Value, ...]:
        forward, seeds, wrt = self._taken_apart()
        for field, result in zip(forward.result_fields, builder.infer(forward), strict=True):
            for name in (field.name, f"{field.name}_grad"):
                _require_like(vars(self).get(name), result, name)
        return self._results_like(forward, _preview(forward, seeds, wrt), wrt)

    def decompose(self) -> tuple[Value, ...]:
        forward, seeds, wrt = self._taken_apart()
        return self._results_from(forward, dict(apply_rule(forward, seeds, wrt)), wrt)

    def _taken_apart(self) -> tuple[Op, Seeds, tuple[str, ...]]:
        """The forward op, the cotangents of its results, and the names in `wrt`."""
        kind, fields = self.forward_op, vars(self)
        forward = kind({x: self.given[x] for x in kind.argument_fields if x in self.given})
        results: list[Value] = []
        seeds: list[Value | None] = []
        for i, field in enumerate(kind.result_fields):
            seed = fields[f"{field.name}_grad"]
            if _is_vector(field):
                results.append(builder.infer(forward)[i])
                seeds.append(Vector(seed) if seed else None)
            else:
                results.append(fields[field.name])
                seeds.append(seed if seed is None else shaped_like(results[i], seed))
        forward.bind(results)
        wrt, operands = tuple(fields["wrt"].split(",")), forward.differentiable_by_name()
        if len(operands.keys() & wrt) != len(wrt):
            raise IRError(f"wrt must name some of {', '.join(operands)}, not {fields['wrt']!r}")
        return forward, seeds, wrt

    def _results_from(
        self, forward: Op, answers: Mapping[str, Answer], wrt: Sequence[str]
    ) -> tuple[Value, ...]:
        operands, sums = forward.differentiable_by_name(), self._sums_by_name(answers, wrt)
        cotangents, flags = [], []
        for name in wrt:
            match answers.get(name):
                case None:
                    cotangents.append(zeros_like(operands[name]))
                case Sparse(add_to):
                    cotangents.append(add_to(shaped_like(operands[name], sums[name])))
                case Conditional(cotangent, is_present):
                    cotangents.append(cotangent)
                    flags.append(is_present)
                case cotangent:
                    cotangents.append(cotangent)
        return *cotangents, *flags

    def _results_like(
        self, forward: Op, preview: Mapping[str, Answer], wrt: Sequence[str]
    ) -> tuple[Value, ...]:
        """The facts about the results. A cotangent has the extents of its operand."""
        operands, sums = forward.differentiable_by_name(), self._sums_by_name(preview, wrt)
        cotangents: list[Value] = []
        flags = []
        for name in wrt:
            operand, answer = operands[name], preview.get(name, operands[name])
            if isinstance(answer, Sparse) and isinstance(operand, Tensor):
                answer = sums[name]
            elif isinstance(answer, Sparse):
                with Builder(), Scope() as inner:
                    total = answer.add_to(sums[name])
                answer = total.copy(inner)
            elif isinstance(answer, Conditional):
                flags.append(answer.is_present.join(answer.is_present))
                answer = answer.cotangent
            if isinstance(operand, Tensor) and isinstance(answer, Tensor | SelectedRows):
                cotangents.append(type(answer)(answer.dtype, operand.shape))
            else:
                cotangents.append(answer.copy())
        return *cotangents, *flags

    def _sums_by_name(self, answers: Mapping[str, Answer], wrt: Sequence[str]) -> dict[str, Value]:
        names = [name for name in wrt if isinstance(answers.get(name), Sparse)]
        sums = vars(self)["sums"] or ()
        if len(sums) != len(names):
            raise IRError(f"needs {len(names)} sums to add to, not {len(sums)}")
        return dict(zip(names, sums, strict=True))


def _derive(forward: type[Op]) -> type[GradientOp] | None:
    """`None` if the op has no rule, or if its fields have the names that this would add."""
    if not forward.defines("vjp") or forward.pure_twin:
        return None
    results, seeds = {}, {}
    for field in forward.result_fields:
        # A vector cannot be saved on a stack, and rules do not read one that is a result.
        kind = Variadic if _is_vector(field) else field.kind.constraint[0]
        if not _is_vector(field):
            results[field.name] = kind
        seeds[f"{field.name}_grad"] = kind if len(forward.result_fields) == 1 else kind | None
    # An optional field makes the op record the length of each, which two variadic ones need.
    is_ambiguous = Variadic in seeds.values() or any(x.is_variadic for x in forward.operand_fields)
    sums = Variadic | None if is_ambiguous else Variadic
    added = seeds | {"sums": sums, "wrt": str, "gradients": Results}
    if added.keys() & forward.fields.keys():
        return None

    arguments: Any = type("Arguments", (GradientOp,), {"dialect": forward.dialect})
    arguments.fields = forward.argument_fields
    members = {
        "__doc__": f"The gradient of `{forward.op_name}`.",
        "__annotations__": results | added,
        "forward_op": forward,
    }
    title = forward.__name__.removesuffix("Op") + "GradOp"
    name, traits = f"{forward.op_name}.{_SUFFIX}", forward.traits & {External}
    return type(title, (arguments,), members, name=name, traits=traits)


DERIVATIONS[_SUFFIX] = cache(_derive)  # type: ignore[assignment]


def _is_vector(result: Field) -> bool:
    return result.kind.constraint == (Vector,)


def _require_like(given: Any, result: Value, name: str) -> None:
    if isinstance(given, Tensor) and not are_compatible(given.type, result.type):
        raise IRError(f"{name} must be {result.type}, not {given.type}")


def emit_gradient_op(
    target: IRBuilder,
    op: Op,
    seeds: Seeds,
    wanted: Sequence[str],
    take_sum: Callable[[Value], Value],
) -> dict[str, Answer] | None:
    """Emit the gradient op of `op`, and return the cotangents that it gives to `wanted` operands.

    `take_sum(operand)` hands over the sum to which a sparse answer adds. The result is `None` if no
    op can stand for the rule.
    """
    if (kind := DECLARATIONS.get(f"{op.op_name}.{_SUFFIX}")) is None:
        return None
    try:
        preview = _preview(op, seeds, tuple(wanted))
    except _ReadsTheIR:
        return None
    if not preview:
        return {}
    given, operands = dict(op.given), op.differentiable_by_name()
    for field, result, seed in zip(op.result_fields, op.results, seeds, strict=True):
        if _is_vector(field):
            given[f"{field.name}_grad"] = seed or ()
        else:
            given[field.name], given[f"{field.name}_grad"] = result, seed
    given["sums"] = [take_sum(operands[x]) for x in preview if isinstance(preview[x], Sparse)]
    step = kind(given | {"wrt": ",".join(preview)})
    results: Any = target.emit_as_is(step, step._results_like(op, preview, list(preview)))
    flags = iter(results[len(preview) :])
    return {
        name: Conditional(result, next(flags)) if isinstance(answer, Conditional) else result
        for (name, answer), result in zip(preview.items(), results, strict=False)
    }


class _ReadsTheIR(IRError):
    """A user's rule asks for the op that defines a value, as `call_vjp` needs."""


class _Previewer(Builder):
    def defining_op(self, value: Value, kind: Any = None) -> Op | None:
        raise _ReadsTheIR("the Vjp rule looks at other ops, so it has no gradient op")


def _preview(op: Op, seeds: Seeds, wanted: tuple[str, ...]) -> dict[str, Answer]:
    """The rule's answers without any IR: which operands get a cotangent, and in which form."""
    arguments = tuple(getattr(op, name) for name in op.argument_fields)
    key = type(op), wanted, key_of(arguments), key_of(tuple(seeds))
    if key not in _PREVIEWS or External in op.traits:
        with _Previewer(), Scope() as inner:
            answers = dict(apply_rule(op, seeds, wanted))
        _PREVIEWS[key] = {
            name: x.copy(inner) if isinstance(x, Value) else x for name, x in answers.items()
        }
    return _PREVIEWS[key]


def apply_rule(
    op: Op, seeds: Seeds, wanted: Container[str], rule: Callable[..., Any] | None = None
) -> Iterator[tuple[str, Answer]]:
    """Build the cotangents of the `wanted` operands, by the op's Vjp rule or by a user's `rule`."""
    reply = op.vjp(*seeds) if rule is None else rule(op, *seeds)
    is_trusted = rule is None and External not in op.traits
    for name, entry in _entries(op, reply):
        if name in wanted and (answer := entry() if callable(entry) else entry) is not None:
            yield name, answer if is_trusted else checked(op.differentiable_by_name()[name], answer)


def _entries(op: Op, reply: Any) -> Iterator[tuple[str, Any]]:
    """A rule answers by operand name, or else in the order of the operands that are floats."""
    if not isinstance(reply, Mapping):
        names = op.differentiable_by_name()
        entries = reply if isinstance(reply, Sequence) else [reply]
        if len(entries) != len(names):
            raise IRError(f"the Vjp rule gave {len(entries)} cotangents, not {len(names)}")
        yield from zip(names, entries, strict=True)
        return
    for name, entry in reply.items():
        if name not in op.fields or op.fields[name].role != "operand":
            raise IRError(f"the Vjp rule names {name!r}, which is not an operand")
        if isinstance(entry, Sequence):
            members = (f"{name}[{i}]" for i in range(len(getattr(op, name))))
            yield from zip(members, entry, strict=True)
        else:
            yield name, entry
