"""What Paddle's loader expects of each op, and how attributes are spelled for it."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pyir.dialects_td.core.errors import Unsupported
from pyir.formats.paddle.encoding import Json


@dataclass(frozen=True)
class OpSignature:
    """`attributes` gives the kind of each, such as `i32` or `f64[]`."""

    operand_count: int
    attributes: dict[str, str]
    takes_complex: bool = False


@cache
def signatures() -> dict[str, OpSignature]:
    """By the op's name in `pd`."""
    _, *lines = files(__package__).joinpath("signatures.txt").read_text().splitlines()
    found = {}
    for name, count, *entries in map(str.split, lines):
        attributes = dict(entry.split(":") for entry in entries if ":" in entry)
        found[f"pd.{name}"] = OpSignature(int(count), attributes, "+complex" in entries)
    return found


def encode_attribute(name: str, kind: str, value: Any) -> Json:
    return {"N": name, "AT": _encode(name, kind, value)}


def _encode(name: str, kind: str, value: Any) -> Json:
    if kind.endswith("[]"):
        return {"#": "0.a_array", "D": [_encode(name, kind[:-2], x) for x in value or ()]}
    match kind:
        case "place":
            return {"#": "1.a_place", "D": [0, 0, ""]}  # Undefined: wherever the executor runs.
        case "dtype":
            return {"#": "1.a_dtype", "D": "Undefined(ALL_DTYPE)" if value is None else value.name}
        case "intarray":
            return {"#": "1.a_intarray", "D": list(value or ())}
    if value is None:
        raise Unsupported(f"Paddle needs the attribute {name}")
    match kind:
        case "scalar":
            return _encode(name, "f64" if isinstance(value, float) else "i64", value)
        case "f32" | "f64" if not math.isfinite(value):
            special = "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
            return {"#": f"0.a_{kind}", "VD": special}
        case "f32" | "f64":
            return {"#": f"0.a_{kind}", "D": float(value)}
        case "i32" if not -(2**31) <= value < 2**31:
            raise Unsupported(f"Paddle holds {name} in 32 bits, and {value} does not fit")
    return {"#": f"0.a_{kind}", "D": value}
