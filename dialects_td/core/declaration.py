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
from functools import cache, cached_property
from keyword import iskeyword
from typing import Any, ClassVar, Self, TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import attributes, dtypes, registry, signatures
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.dialect import Dialect
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.fields import REQUIRED, Field, parse_field
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.segments import SEGMENTS, Segments
from pyir.dialects_td.core.values import Tensor, Value, Vector, is_differentiable, of_type

# Set where the user cut the gradient at a result. Paddle's derived flags are not kept.
STOP_GRADIENT = "stop_gradient"
# The name that the user gave to a result.
ALIAS = "pd.name"

# By suffix, what derives one op from another, or gives `None`: `pd.tanh.grad` from `pd.tanh`.
DERIVATIONS: dict[str, Callable[[type["Op"]], type["Op"] | None]] = {}


class _Declarations(dict[str, type["Op"]]):
    """The ops by name. A derived op is made when it is looked up, and is never listed."""

    def __missing__(self, name: str) -> type["Op"]:
        stem, _, suffix = name.rpartition(".")
        if suffix in DERIVATIONS and stem in self and (derived := DERIVATIONS[suffix](self[stem])):
            return derived
        raise KeyError(name)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def __contains__(self, name: Any) -> bool:
        return self.get(name) is not None


DECLARATIONS = _Declarations()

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

    __hash__ = object.__hash__  # Enum's own is written in Python, and passes ask for every op.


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
    argument_fields: ClassVar[dict[str, Field]]  # The builder's: operands, and then attributes.
    _operands: ClassVar[Segments]
    _results: ClassVar[Segments]
    # For an in-place op: the operand that each result overwrites, and the op without that effect.
    in_place_map: ClassVar[dict[str, str]] = {}
    pure_twin: ClassVar[type["Op"] | None] = None
    # Whether gradients pass: by the op's rule, or through its decomposition.
    has_vjp: ClassVar[bool] = False
    # Whether a composite's own Vjp rule is right for complex operands. If not, its decomposition is
    # differentiated.
    has_complex_vjp: ClassVar[bool] = False
    # The operands that the builder brings to a common dtype.
    promoted: ClassVar[tuple[str, ...]] = ()
    # The builder's defaults, where Paddle's API differs from its IR. A field's own default is what
    # an absent attribute means.
    api_defaults: ClassVar[Mapping[str, Any]] = {}
    # The arguments that `from_api` works out, or gives a meaning, where a caller omits them.
    api_derived: ClassVar[tuple[str, ...]] = ()
    # Whether `infer` reads `declared`, which the builder then takes as `like`.
    takes_like: ClassVar[bool] = False
    # Whether the rules take an `axis` that only run time knows. Otherwise they see each case of it.
    takes_open_axis: ClassVar[bool] = False

    def __init_subclass__(
        cls,
        name: str = "",
        traits: Iterable[Trait] = (),
        has_effects: bool = False,
        has_vjp: bool = False,
    ) -> None:
        """A class without a name carries the fields and traits of a family."""
        bases = [base for base in cls.__bases__ if issubclass(base, Op)]
        cls._collect_fields(bases)
        cls.traits = frozenset(traits).union(*[base.traits for base in bases])
        if has_effects or any(Pure not in base.traits for base in bases):
            cls.traits -= {Pure}
        is_transparent = cls.defines("decompose") and ForwardOnly not in cls.traits
        cls.has_vjp = has_vjp or cls.defines("vjp") or is_transparent
        if name:
            cls._register(name)

    @classmethod
    def _collect_fields(cls, bases: Sequence[type["Op"]]) -> None:
        own = {
            key: parse_field(key, annotation, vars(cls).get(key, REQUIRED))
            for key, annotation in inspect.get_annotations(cls).items()
            if getattr(annotation, "__origin__", annotation) is not ClassVar
        }
        if not own and len(bases) == 1 and bases[0].fields:
            return  # All that follows is inherited.
        cls.fields = {key: field for base in bases for key, field in base.fields.items()} | own
        cls.operand_fields, cls.attribute_fields, cls.result_fields, cls.region_fields = (
            [field for field in cls.fields.values() if field.role == role]
            for role in ("operand", "attribute", "result", "region")
        )
        cls.argument_fields = {x.name: x for x in cls.operand_fields + cls.attribute_fields}
        cls._operands = Segments(cls.operand_fields, "operands")
        cls._results = Segments(cls.result_fields, "results")

    @classmethod
    def _register(cls, name: str) -> None:
        cls.op_name = f"{cls.dialect.namespace}.{name}"
        if cls.op_name in DECLARATIONS:
            raise TypeError(f"{cls.op_name} is already declared")
        DECLARATIONS[cls.op_name] = cls
        members: dict[str, Any] = {key: _accessor(key) for key in cls.fields}
        members.update(OPERATION_NAME=cls.op_name, __doc__=cls.__doc__)
        cls.dialect.register(name, cls._make_builder, type(cls.__name__, (ir.OpView,), members))

    def __init__(self, given: dict[str, Any], operation: ir.Operation = None) -> None:
        self.operation = operation
        self.given = given
        self.results: tuple[Value, ...] = ()
        for name in given:
            if name not in self.fields:
                raise IRError(f"there is no operand or attribute {name}")
        for name, field in self.argument_fields.items():
            value = given.get(name, field.default)
            setattr(self, name, value if type(value) is field.plain_type else field.accept(value))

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
        fields = cls.argument_fields
        if len(positional) > len(fields):
            raise IRError(f"takes {len(fields)} arguments, not {len(positional)}", cls.op_name)
        arguments = dict(zip(fields, positional))  # noqa: B905 (A keyword slows `zip` down.)
        for name, argument in named.items():
            if name not in fields and iskeyword(name.removesuffix("_")):
                name = name.removesuffix("_")  # `lambda_` stands for `lambda`.
            if name in arguments:
                raise IRError(f"got {name} twice", cls.op_name)
            if name not in fields:
                raise IRError(f"there is no operand or attribute {name}", cls.op_name)
            arguments[name] = argument
        given = {**cls.api_defaults}
        for name, argument in arguments.items():
            if argument is not None:
                given[name] = argument
        return cls._emit(cls.from_api(cls._converted(given)), like)

    @classmethod
    def _make_builder(cls) -> Callable[..., Any]:
        """`build`, as a function with the op's own signature and docstring."""

        def builder(*positional: Any, **named: Any) -> Any:
            return cls.build(*positional, **named)

        defaults = {**cls.api_defaults, **dict.fromkeys(cls.api_derived)}
        returns = signatures.result_annotation(cls.result_fields, cls._unpacks_vectors())
        arguments = list(cls.argument_fields.values())
        signature = signatures.signature(arguments, defaults, returns, cls.takes_like)
        summary = inspect.cleandoc(cls.__doc__ or "")
        builder.__doc__ = signatures.docstring(summary, cls.op_name, cls.result_fields)
        vars(builder).update(op_name=cls.op_name, __signature__=signature)
        return builder

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The fields that Paddle's API makes of a caller's arguments. `None` counts as omitted."""
        return given

    @classmethod
    def promote(cls, *operands: Any) -> list[Tensor]:
        return promote(*operands)

    @classmethod
    def _converted(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Convert the arguments in place."""
        if cls.promoted and all(map(given.__contains__, cls.promoted)):
            for i, tensor in enumerate(cls.promote(*map(given.get, cls.promoted))):
                given[cls.promoted[i]] = tensor
        for name, argument in given.items():
            if type(argument) is not (field := cls.fields[name]).plain_type:
                given[name] = field.convert(argument)
        return given

    @classmethod
    def _emit(cls, given: dict[str, Any], like: Sequence[Value] = ()) -> Any:
        op = cls(given)
        op.declared = tuple(like)
        results = current().emit(op)
        if cls.in_place_map:
            op._overwrite_operands(results)
        op._keep_weak(results)
        if len(cls.result_fields) == 1 and cls._results.is_one_each:
            return cls._unpack(results[0])
        return tuple(map(cls._unpack, results))

    def _overwrite_operands(self, results: Sequence[Value]) -> None:
        for result, operand in self.in_place_map.items():
            target = getattr(self, operand)
            target = target[0] if isinstance(target, tuple) else target
            if target is not None:
                target.follow(self.results_of(results)[result])

    def _keep_weak(self, results: Sequence[Value]) -> None:
        """Arithmetic on Python's numbers gives such a number."""
        dtype = None
        for name in self._operands.names:
            operand = getattr(self, name)
            if isinstance(operand, Tensor) and operand.dtype.kind != "b":
                if not operand.is_weak:
                    return
                dtype = operand.dtype if dtype is None else dtype
        if dtype is not None:
            for tensor in (x for x in results if isinstance(x, Tensor)):
                is_alike = dtypes.part_of(tensor.dtype) == dtypes.part_of(dtype)
                tensor.is_weak = is_alike and "dtype" not in self.fields

    @classmethod
    def _unpacks_vectors(cls) -> bool:
        return cls.dialect is not registry.builtin

    @classmethod
    def _unpack(cls, result: Value) -> Any:
        if isinstance(result, Vector) and cls._unpacks_vectors():
            return list(registry.builtin.split(result))
        return result

    def rebuild(self, **changes: Any) -> Any:
        """Emit this op again, with some fields changed."""
        given = {name: getattr(self, name) for name in self.argument_fields}
        return self._emit(self._converted(given | changes))

    @classmethod
    def create(
        cls,
        operands: Mapping[str, Any],
        settings: Mapping[str, Any],
        result_types: Sequence[ir.Type],
    ) -> ir.Operation:
        """Make the MLIR op from MLIR values and Python attributes, with no inference."""
        values: list[ir.Value] = []
        sizes = []
        for field in cls.operand_fields:
            given = operands.get(field.name)
            if given is None and not field.is_optional:
                raise IRError(f"the operand {field.name} is missing")
            group = () if given is None else given if field.is_variadic else (given,)
            values += group
            sizes.append(len(group))
        stored = {}
        for field in cls.attribute_fields:
            if (value := field.accept(settings.get(field.name, field.default))) is not None:
                stored[field.name] = field.kind.to_mlir(value)
        if cls._operands.is_sized:
            stored[SEGMENTS] = ir.DenseI32ArrayAttr.get(sizes)
        regions = len(cls.region_fields)
        made = ir.Operation.create(cls.op_name, result_types, values, stored, regions=regions)
        return made.operation

    # Reading.

    @classmethod
    def read(cls, operation: ir.Operation, facts: Callable[[ir.Value], Value]) -> Self:
        """Check the fields of an MLIR op, and give them to its rules."""
        given = cls._split_operands(operation, list(map(facts, operation.operands)))
        if stored := operation.attributes:
            for name, attribute in stored.items():
                if name not in (SEGMENTS, STOP_GRADIENT) and "." not in name:
                    given[name] = attributes.from_mlir(attribute)
        op = cls(given, operation)
        if cls.region_fields:
            for field, region in zip(cls.region_fields, operation.regions, strict=False):
                setattr(op, field.name, region.blocks[0])
        return op

    @classmethod
    def operands_of(cls, operation: ir.Operation) -> dict[str, Any]:
        """For each operand field: an MLIR value, a tuple of them, or `None`."""
        return cls._split_operands(operation, list(operation.operands))

    @classmethod
    def _split_operands(cls, operation: ir.Operation, values: Sequence[Any]) -> dict[str, Any]:
        if cls._operands.is_sized and SEGMENTS in operation.attributes:
            return cls._operands.split(values, attributes.from_mlir(operation.attributes[SEGMENTS]))
        return cls._operands.split(values)

    @classmethod
    def results_of(cls, results: Sequence[Any]) -> dict[str, Any]:
        return cls._results.split(results)

    def differentiable_operands(self) -> list[Value]:
        """The operands through which a gradient could pass, with vectors unpacked."""
        return list(self.differentiable_by_name().values())

    def differentiable_by_name(self) -> dict[str, Value]:
        """The members of a vector `x` are named `x[0]`, `x[1]` and so on."""
        found = {}
        for field in self.operand_fields:
            if field.kind.is_setting:
                continue
            if isinstance(operand := getattr(self, field.name), tuple):
                found.update({f"{field.name}[{i}]": member for i, member in enumerate(operand)})
            else:
                found[field.name] = operand
        return {name: value for name, value in found.items() if is_differentiable(value)}

    def bind(self, results: Sequence[Value]) -> None:
        """Give the result fields their values."""
        self.results = tuple(results)
        for name, group in self._results.split(self.results).items():
            setattr(self, name, group)

    @cached_property
    def declared(self) -> tuple[Value, ...]:
        """What the results' types in the IR say. Only rules that cannot infer them may ask."""
        return tuple(of_type(result.type) for result in self.operation.results)


@cache
def _accessor(name: str) -> property:
    """The property that reads the field of that name from an `OpView`."""

    def get(view: ir.OpView) -> Any:
        declaration = DECLARATIONS[view.OPERATION_NAME]
        field = declaration.fields[name]
        match field.role:
            case "operand":
                return declaration.operands_of(view)[name]
            case "result":
                return declaration.results_of(list(view.results))[name]
            case "region":
                return view.regions[declaration.region_fields.index(field)].blocks[0]
        if name not in view.attributes:
            return field.default
        return attributes.from_mlir(view.attributes[name])

    return property(get)


class PdOp(Op):
    dialect: ClassVar[Dialect] = registry.pd


class CfOp(Op):
    dialect: ClassVar[Dialect] = registry.cf


class BuiltinOp(Op):
    dialect: ClassVar[Dialect] = registry.builtin


class PrimOp(Op):
    dialect: ClassVar[Dialect] = registry.prim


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
