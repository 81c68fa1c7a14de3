"""A dialect: a namespace of ops, whose attributes are their builders."""

import keyword
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from iree.compiler import ir
from iree.compiler.dialects._ods_common import _cext

DIALECTS: dict[str, "Dialect"] = {}


class Dialect:
    """A name that Python reserves takes the suffix `_op`, as in `if_op`."""

    def __init__(self, namespace: str) -> None:
        DIALECTS[namespace] = self
        self.namespace = namespace
        self._makers: dict[str, Callable[[], Callable[..., Any]]] = {}
        self._binding = type(namespace, (ir.Dialect,), {"DIALECT_NAMESPACE": namespace})
        _cext.register_dialect(self._binding)
        # The bindings look for a module of this name at every access to an op, until they find one.
        name = f"iree.compiler.dialects.{namespace}"
        sys.modules.setdefault(name, ModuleType(name))

    def register(
        self, name: str, make_builder: Callable[[], Callable[..., Any]], view: type[ir.OpView]
    ) -> None:
        """Add an op. MLIR's bindings show it as a `view`. Its builder is made on first use."""
        self._makers[name] = make_builder
        _cext.register_operation(self._binding)(view)

    def __getattr__(self, name: str) -> object:
        """The stub of `registry` gives each builder its type."""
        if (make_builder := self._makers.get(op := name.removesuffix("_op"))) is None:
            raise AttributeError(f"{self.namespace} has no op {name}")
        if name != _python_name(op):
            return getattr(self, _python_name(op))
        builder = make_builder()
        # Where `pickle` and `help` find it.
        builder.__module__, builder.__name__ = "pyir.pd", name
        inner = self.namespace.removeprefix("pd_")
        builder.__qualname__ = name if self.namespace == "pd" else f"{inner}.{name}"
        return vars(self).setdefault(name, builder)

    def __dir__(self) -> list[str]:
        return list(map(_python_name, self._makers))


def _python_name(op: str) -> str:
    return f"{op}_op" if keyword.iskeyword(op) else op


def build(op_name: str, *operands: Any, **attributes: Any) -> Any:
    """Build an op by name. This is for values and extents, which the typed builders refer to."""
    namespace, name = op_name.split(".")
    return getattr(DIALECTS[namespace], name)(*operands, **attributes)
