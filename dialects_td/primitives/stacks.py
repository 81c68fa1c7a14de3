"""Stacks, on which a forward pass saves what its backward pass needs."""

from pyir.dialects_td.core import dtypes, structure
from pyir.dialects_td.core.declaration import Abstract, CfOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result, Results, Variadic
from pyir.dialects_td.core.scopes import HiddenFrom
from pyir.dialects_td.core.values import Array, Inlet, Outlet, Stack, Tensor, Value


class StackCreateOp(CfOp, name="stack_create", traits=[Abstract], has_effects=True):
    """An empty stack of tuples. `is_balanced` promises that every tuple pushed is also popped."""

    is_balanced: bool = False
    stack: Result[Stack]
    inlet: Result[Inlet]
    outlet: Result[Outlet]

    def infer(self) -> tuple[Value, ...]:
        stack = Stack()
        return stack, Inlet(stack.pushed), Outlet(stack.pushed)


class TuplePushOp(CfOp, name="tuple_push", traits=[Abstract], has_effects=True, has_vjp=True):
    """Pushes one tuple."""

    inlet: Inlet
    inputs: Variadic

    def infer(self) -> tuple[()]:
        if not all(isinstance(value, Tensor | Array) for value in self.inputs):
            raise IRError(f"a stack holds tensors and arrays, not {list(self.inputs)}")
        if self.operation is not None and len(structure.users(self.inlet.ir)) == 1:
            self.inlet.pushed[:] = self.inputs
        return ()


class TuplePopOp(CfOp, name="tuple_pop", traits=[Abstract], has_effects=True, has_vjp=True):
    """Pops one tuple. It is an error if there is none."""

    outlet: Outlet
    outputs: Results

    takes_like = True

    def infer(self) -> tuple[Value, ...]:
        pushed = self.outlet.pushed
        if len(pushed) != len(self.declared):
            return tuple(value.copy(HiddenFrom(self.outlet.scope)) for value in self.declared)
        # Extents that were equal when they were pushed are equal now.
        renamed: dict[object, object] = {}
        popped = []
        for value in pushed:
            copy = value.copy(HiddenFrom(self.outlet.scope))
            if isinstance(value, Tensor) and isinstance(copy, Tensor):
                pairs = zip(value.shape, copy.shape, strict=True)
                copy.shape = tuple(renamed.setdefault(old, new) for old, new in pairs)  # type: ignore[misc]
            popped.append(copy)
        return tuple(popped)


class HasElementsOp(CfOp, name="has_elements", traits=[Abstract], has_effects=True):
    """Whether the stack holds a tuple."""

    input: Stack
    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(dtypes.BOOL, (1,))
