"""One annotated class declares an op: its builder, accessors, verifier, InferMeta and traits.

    class SwishOp(PdOp, name="swish"):
        x: Tensor
        out: Result[Tensor]

        def decompose(self) -> Tensor:
            return self.x * pd.sigmoid(self.x)

An instance holds the fields of one use of the op, as its rules see them. A *primitive* defines
`infer` and `vjp`, and has a lowering. A *composite* defines `decompose`, from which the three
follow.
"""

import enum
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar, Self, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import attributes, registry
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.dialect import Dialect
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.fields import REQUIRED, Field, parse_field
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.values import Tensor, Value, Vector, is_differentiable, of_type

SEGMENTS = "operandSegmentSizes"
# Set where the user cut the gradient at a result. Paddle's derived flags are not kept.
STOP_GRADIENT = "stop_gradient"
# The name that the user gave to a result.
ALIAS = "pd.name"

DECLARATIONS: dict[str, type["Op"]] = {}

# For each operand, a function that emits its cotangent; a variadic operand has a list of them.
Cotangents: TypeAlias = Mapping[str, Callable[[], Any] | Sequence[Callable[[], Any]]]


class Trait(enum.Enum):
    Pure = enum.auto()  # May be merged, moved or dropped.
    ForwardOnly = enum.auto()  # Passes no gradient, unless pyir has a rule for it.
    Inplace = enum.auto()
    CustomVjp = enum.auto()  # Paddle keeps its own gradient for it, beside a decomposition.
    Terminator = enum.auto()
    Abstract = enum.auto()  # Outlasts the lowering to linalg. Later stages choose its storage.
    NotSpeculatable = enum.auto()  # Must not run where the program would not have run it.
    External = enum.auto()  # A user declared it, so its rules are checked and its code is keyed.


Pure, ForwardOnly, Inplace, CustomVjp, Terminator, Abstract, NotSpeculatable, External = Trait
# These steer pyir's own passes. The others are Paddle's, and users can ask for them.
INTERNAL_TRAITS = frozenset({Abstract, NotSpeculatable, External})


class Op:
    dialect: ClassVar[Dialect]
    op_name: ClassVar[str]
    traits: ClassVar[frozenset[Trait]] = frozenset({Pure})
    fields: ClassVar[dict[str, Field]] = {}
    operand_fields: ClassVar[list[Field]]
    attribute_fields: ClassVar[list[Field]]
    result_fields: ClassVar[list[Field]]
    region_fields: ClassVar[list[Field]]
    # For an in-place op: the operand that each result overwrites, and the op without that effect.
    in_place_map: ClassVar[dict[str, str]] = {}
    pure_twin: ClassVar[type["Op"] | None] = None
    # Whether gradients pass: by the op's rule, or through its decomposition.
    has_vjp: ClassVar[bool] = False
    # The operands that the builder brings to a common dtype.
    promoted: ClassVar[tuple[str, ...]] = ()
    # The builder's defaults, where Paddle's API differs from its IR. A field's own default is what
    # an absent attribute means.
    api_defaults: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(
        cls,
        name: str = "",
        traits: Iterable[Trait] = (),
        has_effects: bool = False,
        has_vjp: bool = False,
    ) -> None:
        """A class without a name carries the fields and traits of a family."""
        inherited = {k: v for base in cls.__bases__ for k, v in getattr(base, "fields", {}).items()}
        cls.fields = inherited | {
            key: parse_field(key, annotation, vars(cls).get(key, REQUIRED))
            for key, annotation in inspect.get_annotations(cls).items()
            if getattr(annotation, "__origin__", annotation) is not ClassVar
        }
        cls.operand_fields, cls.attribute_fields, cls.result_fields, cls.region_fields = (
            [field for field in cls.fields.values() if field.role == role]
            for role in ("operand", "attribute", "result", "region")
        )
        bases = [base for base in cls.__bases__ if issubclass(base, Op)]
        is_pure = not has_effects and all(Pure in base.traits for base in bases)
        cls.traits = frozenset(traits).union(*(base.traits for base in bases))
        cls.traits -= set() if is_pure else {Pure}
        is_transparent = cls.defines("decompose") and ForwardOnly not in cls.traits
        cls.has_vjp = has_vjp or cls.defines("vjp") or is_transparent
        if name:
            cls._register(name)

    @classmethod
    def _register(cls, name: str) -> None:
        cls.op_name = f"{cls.dialect.namespace}.{name}"
        if cls.op_name in DECLARATIONS:
            raise TypeError(f"{cls.op_name} is already declared")
        DECLARATIONS[cls.op_name] = cls
        members = {"OPERATION_NAME": cls.op_name, "__doc__": cls.__doc__}
        view = type(cls.__name__, (ir.OpView,), members | cls.accessors())
        cls.dialect.register(name, lambda: cls.build, view)

    def __init__(self, given: dict[str, Any], operation: ir.Operation = None) -> None:
        self.operation = operation
        self.given = given
        self.results: tuple[Value, ...] = ()
        if unknown := given.keys() - self.fields.keys():
            raise IRError(f"there is no operand or attribute {min(unknown)}")
        for field in self.operand_fields + self.attribute_fields:
            setattr(self, field.name, field.accept(given.get(field.name, field.default)))

    # Rules.

    def infer(self) -> Any:
        """Return the facts about the results, and `require` what the operands must satisfy."""
        raise NotImplementedError

    def decompose(self) -> Any:
        """Emit simpler ops that give the results."""
        raise NotImplementedError

    def simplify(self) -> Any:
        """Return cheaper values for the results, or `None`."""
        return None

    def vjp(self, *cotangents: Any) -> Cotangents:
        """Given a cotangent for each result (`None` for zero), say how to get the operands'."""
        raise NotImplementedError

    @property
    def has_own_rule(self) -> bool:
        """Whether this use is differentiated by `vjp`, and not through its decomposition."""
        return self.defines("vjp")

    @classmethod
    def stops_gradient(cls) -> bool:
        return ForwardOnly in cls.traits and not cls.has_vjp

    @classmethod
    def overwrites(cls, view: ir.OpView) -> dict[str, str]:
        """The part of `in_place_map` that one use of the op really changes."""
        return cls.in_place_map

    @classmethod
    def defines(cls, rule: str) -> bool:
        return getattr(cls, rule) is not getattr(Op, rule)

    # Building.

    @classmethod
    def build(cls, *positional: Any, like: Sequence[Value] = (), **named: Any) -> Any:
        """Emit the op, and return its result or a tuple of them. A vector comes as a list.

        `like` gives the results' types where they do not follow from the operands.
        """
        names = [field.name for field in cls.operand_fields + cls.attribute_fields]
        if len(positional) > len(names):
            raise IRError(f"takes {len(names)} arguments, not {len(positional)}", cls.op_name)
        given = dict(zip(names, positional, strict=False))
        if repeated := given.keys() & named.keys():
            raise IRError(f"got {min(repeated)} twice", cls.op_name)
        if unknown := named.keys() - names:
            raise IRError(f"there is no operand or attribute {min(unknown)}", cls.op_name)
        given = {name: x for name, x in (given | named).items() if x is not None}
        return cls._emit(cls.from_api(cls._converted({**cls.api_defaults, **given})), like)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The fields that Paddle's API makes of a caller's arguments. `None` counts as omitted."""
        return given

    @classmethod
    def promote(cls, *operands: Any) -> list[Tensor]:
        return promote(*operands)

    @classmethod
    def _converted(cls, given: dict[str, Any]) -> dict[str, Any]:
        if cls.promoted and all(name in given for name in cls.promoted):
            promoted = cls.promote(*map(given.get, cls.promoted))
            given.update(zip(cls.promoted, promoted, strict=True))
        return {name: cls.fields[name].convert(x) for name, x in given.items()}

    @classmethod
    def _emit(cls, given: dict[str, Any], like: Sequence[Value] = ()) -> Any:
        op = cls(given)
        op.__dict__["declared"] = tuple(like)
        results = current().emit(op)
        op._pass_on(results)
        unpacked = [cls._unpack(result) for result in results]
        is_single = len(cls.result_fields) == 1 and not cls.result_fields[0].is_variadic
        return unpacked[0] if is_single else tuple(unpacked)

    def _pass_on(self, results: Sequence[Value]) -> None:
        """Update the operands that were overwritten, and keep arithmetic on numbers weak."""
        for result, operand in self.in_place_map.items():
            target = getattr(self, operand)
            target = target[0] if isinstance(target, tuple) else target
            if target is not None:
                target.follow(self.results_of(results)[result])
        operands = (getattr(self, field.name) for field in self.operand_fields)
        numbers = [x for x in operands if isinstance(x, Tensor) and x.dtype.kind != "b"]
        if numbers and all(x.is_weak for x in numbers):
            for tensor in (x for x in results if isinstance(x, Tensor)):
                tensor.is_weak = tensor.dtype == numbers[0].dtype and "dtype" not in self.fields

    @classmethod
    def _unpack(cls, result: Value) -> Any:
        is_packed = isinstance(result, Vector) and cls.dialect is not registry.builtin
        return list(registry.builtin.split(result)) if is_packed else result

    def rebuild(self, **changes: Any) -> Any:
        """Emit this op again, with some fields changed."""
        fields = self.operand_fields + self.attribute_fields
        given = {field.name: getattr(self, field.name) for field in fields}
        return self._emit(self._converted(given | changes))

    @classmethod
    def create(
        cls,
        operands: Mapping[str, Any],
        settings: Mapping[str, Any],
        result_types: Sequence[ir.Type],
    ) -> ir.Operation:
        """Make the MLIR op from MLIR values and Python attributes, with no inference."""
        groups = [_as_group(field, operands.get(field.name)) for field in cls.operand_fields]
        stored = {
            field.name: field.kind.to_mlir(value)
            for field in cls.attribute_fields
            if (value := field.accept(settings.get(field.name, field.default))) is not None
        }
        if cls._has_segments():
            stored[SEGMENTS] = ir.DenseI32ArrayAttr.get([len(group) for group in groups])
        values = [value for group in groups for value in group]
        regions = len(cls.region_fields)
        made = ir.Operation.create(cls.op_name, result_types, values, stored, regions=regions)
        return made.operation

    # Reading.

    @classmethod
    def read(cls, operation: ir.Operation, facts: Callable[[ir.Value], Value]) -> Self:
        """Check the fields of an MLIR op, and give them to its rules."""
        given = {name: _map(facts, group) for name, group in cls.operands_of(operation).items()}
        for name, attribute in operation.attributes.items():
            if name not in (SEGMENTS, STOP_GRADIENT) and "." not in name:
                given[name] = attributes.from_mlir(attribute)
        op = cls(given, operation)
        for field, region in zip(cls.region_fields, operation.regions, strict=False):
            setattr(op, field.name, region.blocks[0])
        return op

    @classmethod
    def operands_of(cls, operation: ir.Operation) -> dict[str, Any]:
        """For each operand field: an MLIR value, a list of them, or `None`."""
        values = list(operation.operands)
        if cls._has_segments() and SEGMENTS in operation.attributes:
            sizes = attributes.from_mlir(operation.attributes[SEGMENTS])
        else:
            sizes = _segment_sizes(cls.operand_fields, len(values), "operands")
        return _split(cls.operand_fields, values, sizes)

    @classmethod
    def results_of(cls, results: Sequence[Any]) -> dict[str, Any]:
        sizes = _segment_sizes(cls.result_fields, len(results), "results")
        return _split(cls.result_fields, results, sizes)

    @classmethod
    def accessors(cls) -> dict[str, Any]:
        """Properties that read each field from an `OpView`."""

        def get(view: ir.OpView, field: Field) -> Any:
            match field.role:
                case "operand":
                    return cls.operands_of(view)[field.name]
                case "result":
                    return cls.results_of(list(view.results))[field.name]
                case "region":
                    return view.regions[cls.region_fields.index(field)].blocks[0]
            if field.name not in view.attributes:
                return field.default
            return attributes.from_mlir(view.attributes[field.name])

        return {name: property(lambda v, f=f: get(v, f)) for name, f in cls.fields.items()}  # type: ignore[misc]

    def differentiable_operands(self) -> list[Value]:
        """The operands through which a gradient could pass, with vectors unpacked."""
        groups = (getattr(self, f.name) for f in self.operand_fields if not f.kind.is_setting)
        flat = (x for group in groups for x in (group if isinstance(group, tuple) else [group]))
        return [value for value in flat if is_differentiable(value)]

    def bind(self, results: Sequence[Value]) -> None:
        """Give the result fields their values."""
        self.results = tuple(results)
        self.__dict__.update(self.results_of(self.results))

    @cached_property
    def declared(self) -> tuple[Value, ...]:
        """What the results' types in the IR say. Only rules that cannot infer them may ask."""
        return tuple(of_type(result.type) for result in self.operation.results)

    @classmethod
    def _has_segments(cls) -> bool:
        return any(field.is_optional for field in cls.operand_fields)


def _map(function: Callable[[Any], Any], group: Any) -> Any:
    if isinstance(group, tuple):
        return tuple(map(function, group))
    return None if group is None else function(group)


def _as_group(field: Field, given: Any) -> Sequence[Any]:
    if given is None and not field.is_optional:
        raise IRError(f"the operand {field.name} is missing")
    return given if field.is_variadic else [] if given is None else [given]


def _segment_sizes(fields: Sequence[Field], count: int, what: str) -> Sequence[int]:
    """Share out `count` values. Spare ones go to the variadic field, or to the first optionals."""
    sizes = [int(not (field.is_optional or field.is_variadic)) for field in fields]
    for i, field in enumerate(fields):
        if field.is_optional or field.is_variadic:
            spare = max(count - sum(sizes), 0)
            sizes[i] = spare if field.is_variadic else min(spare, 1)
    if sum(sizes) != count:
        names = ", ".join(field.name for field in fields) or "none"
        raise IRError(f"has {count} {what}, but needs {sum(sizes)} ({names})")
    return sizes


def _split(fields: Sequence[Field], values: Sequence[Any], sizes: Any) -> dict[str, Any]:
    is_valid = isinstance(sizes, list | tuple) and all(
        size in range(len(values) + 1) for size in sizes
    )
    if not is_valid or len(sizes) != len(fields) or sum(sizes) != len(values):
        raise IRError(f"{SEGMENTS} does not match the operands")
    groups: dict[str, Any] = {}
    start = 0
    for field, size in zip(fields, sizes, strict=True):
        group = tuple(values[start : start + size])
        groups[field.name] = group if field.is_variadic else group[0] if group else None
        start += size
    return groups


class PdOp(Op):
    dialect = registry.pd


class CfOp(Op):
    dialect = registry.cf


class BuiltinOp(Op):
    dialect = registry.builtin


class PrimOp(Op):
    dialect = registry.prim


def declaration_of(op: Any) -> type[Op]:
    """The declaration of an op, its builder, or its name with or without the dialect."""
    op = getattr(op, "__self__", op)
    if hasattr(op, "op_name"):
        return DECLARATIONS[op.op_name]
    name = op if isinstance(op, str) else op.operation.name
    dialect, _, rest = name.rpartition(".")
    dialect = {"": "pd", "pd_op": "pd", "cf": "pd_cf", "builtin": "pd_builtin"}.get(
        dialect, dialect
    )
    if (full := f"{dialect}.{rest}") not in DECLARATIONS:
        close = "".join(f"; did you mean {x}?" for x in get_close_matches(full, DECLARATIONS, 1))
        raise Unsupported(f"there is no op {name}{close}")
    return DECLARATIONS[full]


def declare_in_place(pure: type[Op], name: str = "", **in_place_map: str) -> type[Op]:
    """Derive the twin of `pure` whose results overwrite operands: by default, the first ones."""
    first = {pure.result_fields[0].name: pure.operand_fields[0].name}
    members = {
        "__doc__": f"`{pure.op_name}`, in place.",
        "dialect": registry.pd,
        "in_place_map": in_place_map or first,
        "pure_twin": pure,
    }
    name = name or pure.op_name.split(".")[1] + "_"
    title = pure.__name__.removesuffix("Op") + "_Op"
    options = {"traits": [Inplace], "has_effects": True, "has_vjp": pure.has_vjp}
    return type(title, (pure,), members, name=name, **options)
