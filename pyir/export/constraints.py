"""What each kind of field accepts, in the terms that IRDL and TableGen share."""

from collections import defaultdict

from pyir.dialects_td.core.declaration import DECLARATIONS, Op
from pyir.dialects_td.core.fields import Field

# For each dialect, its types, with the parameter that each takes and that parameter's type.
TYPES: dict[str, dict[str, tuple[str, str] | None]] = {
    "pd": {
        "array": ("item", "tensor"),
        "selected_rows": ("whole", "tensor"),
        "vec": ("members", "tuple"),
    },
    "pd_cf": {"stack": None, "inlet": None, "outlet": None},
}

_ACCEPTED = {
    "a tensor": ["tensor"],
    "tensors": ["tensor"],
    "a number": ["tensor"],
    "an integer": ["tensor"],
    "a list of integers": ["tensor", "pd.vec"],
    "an array": ["pd.array"],
    "selected rows": ["pd.selected_rows"],
    "a stack": ["pd_cf.stack"],
    "an inlet": ["pd_cf.inlet"],
    "an outlet": ["pd_cf.outlet"],
}


def accepted_types(field: Field) -> list[str]:
    """The types that an operand or a result may have. None at all stands for any."""
    is_vector = field.description.startswith("a vector")
    return ["pd.vec"] if is_vector else _ACCEPTED.get(field.description, [])


def ops_by_dialect() -> dict[str, dict[str, type[Op]]]:
    """Those of plugins too."""
    found: dict[str, dict[str, type[Op]]] = defaultdict(dict)
    for full_name, op in sorted(DECLARATIONS.items()):
        namespace, name = full_name.split(".")
        found[namespace][name] = op
    return found
