"""The dialects, and the declaration of each op by name. `pd.add(x, y)` builds an op."""

import sys
from collections.abc import Callable
from difflib import get_close_matches
from types import ModuleType
from typing import TYPE_CHECKING, Any

from iree.compiler import ir
from iree.compiler.dialects._ods_common import _cext

from pyir.dialects_td.core.errors import Unsupported

if TYPE_CHECKING:
    from pyir.dialects_td.core.declaration import Op

DECLARATIONS: dict[str, type["Op"]] = {}


class Dialect:
    """A namespace of ops. A name that Python reserves takes the suffix `_op`, as in `if_op`."""

    def __init__(self, namespace: str) -> None:
        self.namespace = namespace
        self._binding = type(namespace, (ir.Dialect,), {"DIALECT_NAMESPACE": namespace})
        _cext.register_dialect(self._binding)
        # The bindings look for a module of this name at every access to an op, until they find one.
        name = f"iree.compiler.dialects.{namespace}"
        sys.modules.setdefault(name, ModuleType(name))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        declaration = DECLARATIONS.get(f"{self.namespace}.{name.removesuffix('_op')}")
        if declaration is None:
            raise AttributeError(f"{self.namespace} has no op {name}")
        return declaration.build

    def __dir__(self) -> list[str]:
        split = (name.split(".") for name in DECLARATIONS)
        return [name for namespace, name in split if namespace == self.namespace]

    def register(self, declaration: type["Op"]) -> None:
        """Record `declaration`, and make MLIR's bindings give its ops named accessors."""
        if declaration.op_name in DECLARATIONS:
            raise TypeError(f"{declaration.op_name} is already declared")
        DECLARATIONS[declaration.op_name] = declaration
        members = {"OPERATION_NAME": declaration.op_name, "__doc__": declaration.__doc__}
        view = type(declaration.__name__, (ir.OpView,), members | declaration.accessors())
        _cext.register_operation(self._binding)(view)


def declaration_of(op: Any) -> type["Op"]:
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


pd = Dialect("pd")
cf = Dialect("pd_cf")
builtin = Dialect("pd_builtin")
prim = Dialect("pd_prim")  # Ops that Paddle lacks.
