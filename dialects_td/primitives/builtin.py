"""Paddle's `builtin` dialect: parameters, and vectors of values."""

from pyir.dialects_td.core.declaration import Abstract, BuiltinOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result, Results, Variadic
from pyir.dialects_td.core.values import Tensor, Value, Vector

# Marks a parameter that training leaves alone, unless it is asked for by name.
FROZEN = "pd.frozen"


class ParameterOp(BuiltinOp, name="parameter", traits=[Abstract]):
    """A weight. Its value is kept outside the IR."""

    parameter_name: str
    out: Result[Tensor]

    takes_like = True

    def infer(self) -> Tensor:
        match self.declared:
            case [Tensor() as declared]:
                return Tensor(declared.dtype, declared.static_shape)
        raise IRError("a parameter is one tensor")


class SetParameterOp(BuiltinOp, name="set_parameter", traits=[Abstract], has_effects=True):
    """Sets the value that a parameter has in the next call."""

    value: Tensor
    parameter_name: str

    def infer(self) -> tuple[()]:
        return ()


class CombineOp(BuiltinOp, name="combine", traits=[Abstract], has_vjp=True):
    """Packs values into a vector."""

    inputs: Variadic
    out: Result[Vector]

    def infer(self) -> Vector:
        return Vector(self.inputs)


class UnpackOp(BuiltinOp, name="split"):
    """Unpacks a vector."""

    input: Vector
    outputs: Results

    @property
    def has_own_rule(self) -> bool:
        """The members of an op's result exist only once they are unpacked."""
        return any(member.ir is None for member in self.input.members)

    def decompose(self) -> tuple[Value, ...]:
        return self.input.members


class MemberOp(BuiltinOp, name="slice"):
    """One member of a vector."""

    input: Vector
    index: int
    out: Result[Value]

    def decompose(self) -> Value:
        if self.index not in range(len(self.input.members)):
            raise IRError(f"{self.input.type} has no member {self.index}")
        return self.input.members[self.index]
