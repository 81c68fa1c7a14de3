"""The types that operands and results accept, in the terms that IRDL and TableGen share."""

from collections import defaultdict

from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.fields import Field
from pyir.dialects_td.core.values import (
    Array,
    Inlet,
    Outlet,
    SelectedRows,
    Stack,
    Tensor,
    Value,
    Vector,
)

# For each dialect, its types, with the parameter that each takes and that parameter's type.
TYPES: dict[str, dict[str, tuple[str, str] | None]] = {
    "pd": {
        "array": ("item", "tensor"),
        "selected_rows": ("whole", "tensor"),
        "vec": ("members", "tuple"),
    },
    "pd_cf": {"stack": None, "inlet": None, "outlet": None},
}

_TYPE_OF = {
    Tensor: "tensor",
    Array: "pd.array",
    SelectedRows: "pd.selected_rows",
    Vector: "pd.vec",
    Stack: "pd_cf.stack",
    Inlet: "pd_cf.inlet",
    Outlet: "pd_cf.outlet",
}


def accepted_types(field: Field) -> list[str]:
    """The types that an operand or a result may have. None at all stands for any."""
    return [_TYPE_OF[kind] for kind in field.kind.constraint if kind is not Value]


def ops_by_dialect() -> dict[str, dict[str, type[Op]]]:
    """Those of plugins too."""
    found: dict[str, dict[str, type[Op]]] = defaultdict(dict)
    for full_name, op in sorted(DECLARATIONS.items()):
        namespace, name = full_name.split(".")
        found[namespace][name] = op
    return found
