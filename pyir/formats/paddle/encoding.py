"""How Paddle's JSON spells names, types and attributes."""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, types
from pyir.dialects_td.core.errors import Unsupported
from pyir.formats import limits

Json = Any

_NAMESPACES = {"0": "pd_builtin", "1": "pd", "2": "pd_cf", "3": "custom_op", "4": "pd_dist"}
_ELEMENTS = {f"0.t_{name}": dtype for dtype, name in dtypes.MLIR_NAMES.items()}
_ELEMENTS |= {"0.t_bool": dtypes.BOOL, "0.t_c64": dtypes.COMPLEX64, "0.t_c128": dtypes.COMPLEX128}


def op_name(op: Json) -> str:
    if op["#"] == "p":
        return "pd_builtin.parameter"
    dialect, name = op["#"].split(".", 1)
    return f"{_NAMESPACES.get(dialect, dialect)}.{name}"


def results_of(op: Json) -> list[Json]:
    return [op["O"]] if isinstance(op["O"], dict) else op["O"]


def decode_type(type: Json) -> ir.Type:
    """Result types are only hints, so one that is absent reads as a scalar."""
    match type:
        case "NULL" | {"#": "NULL"}:
            return types.tensor_type(dtypes.FLOAT32, ())
        case {"#": "0.t_dtensor", "D": [element, dims, *rest]}:
            return types.with_metadata(_tensor_type(element, dims), _metadata(*rest))
        case {"#": "1.t_selected_rows", "D": [element, dims, *rest]}:
            return types.with_metadata(
                types.rows_type(_tensor_type(element, dims)), _metadata(*rest)
            )
        case {"#": "1.t_dense_tensor_array", "D": [element, dims, *_]}:
            return types.array_type(_tensor_type(element, dims))
        case {"#": "0.t_vec", "D": members}:
            return types.vector_type([decode_type(member) for member in members])
    raise Unsupported(f"the type {type['#']} is not supported")


def encode_type(type: ir.Type) -> Json:
    kind, held = ("", (type,)) if isinstance(type, ir.RankedTensorType) else types.take_apart(type)
    if kind == "vec":
        return {"#": "0.t_vec", "D": list(map(encode_type, held))}
    names = {dtype: name for name, dtype in _ELEMENTS.items()}
    element = {"#": names[dtypes.from_mlir(held[0].element_type)]}
    metadata = types.metadata_of(type)
    data = [element, [max(n, -1) for n in held[0].shape], metadata.layout]
    if kind == "array":
        return {"#": "1.t_dense_tensor_array", "D": data}
    name = "1.t_selected_rows" if kind else "0.t_dtensor"
    return {"#": name, "D": [*data, metadata.lod, metadata.offset]}


def encode_name(name: str) -> str:
    namespace, rest = name.split(".", 1)
    return next(f"{number}.{rest}" for number, x in _NAMESPACES.items() if x == namespace)


def _metadata(layout: str = "NCHW", lod: Json = (), offset: int = 0) -> types.Metadata:
    known = "NCHW" if layout.lower().startswith(("undefined", "any")) else layout
    return types.Metadata(known, tuple(map(tuple, lod)), offset)


def _tensor_type(element: Json, dims: list[int]) -> ir.Type:
    kind = "0.t_f32" if element["#"] in ("NULL", "0.t_undefined") else element["#"]
    if kind not in _ELEMENTS:
        raise Unsupported(f"the element type {kind} is not supported")
    shape = tuple(None if n < 0 else n for n in dims)
    limits.check_shape(shape)
    return types.tensor_type(_ELEMENTS[kind], shape)


def decode_attributes(entries: list[Json]) -> dict[str, Any]:
    return {entry["N"]: _decode_attribute(entry["AT"]) for entry in entries}


def _decode_attribute(attribute: Json) -> Any:
    match attribute:
        case {"#": "0.a_array", "D": members}:
            limits.check_constant_size(len(members))
            return [_decode_attribute(member) for member in members]
        case {"D": list(members)} if len(members) > 2:
            limits.check_constant_size(len(members))
        case {"#": "0.a_c64" | "0.a_c128", "D": [real, imag]}:
            if real is None or imag is None:  # Paddle writes infinities and NaN alike, as null.
                raise Unsupported(
                    "a complex constant that is not finite was lost; use paddle.complex"
                )
            return complex(real, imag)
        case {"VD": special}:
            return float(special)
        case {"#": "1.a_dtype", "D": name} if name.lower().startswith("undefined"):
            return None
        case {"#": "1.a_scalar", "D": [_, number]}:
            return number
    return attribute.get("D")
