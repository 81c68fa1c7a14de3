"""Write pyir/formats/paddle/signatures.txt from the C++ headers of the installed Paddle.

Paddle's loader insists on the exact width of each attribute, which declarations leave open.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

TARGET = Path(__file__).parents[1] / "pyir/formats/paddle/signatures.txt"
KINDS = {
    "bool": "bool",
    "int": "i32",
    "int64_t": "i64",
    "float": "f32",
    "double": "f64",
    "string": "str",
    "DataType": "dtype",
    "Place": "place",
    "Scalar": "scalar",
    "IntArray": "intarray",
}
RENAMED_KERNELS = {"determinant": "det", "print_kernel": "print"}


def parameters(text: str) -> list[tuple[str, str]]:
    """The type and the name of each parameter in a C++ list, without namespaces and defaults."""
    plain = re.sub(r"\{[^}]*\}|const |&|\w+::", " ", text)
    found = (re.match(r"\s*(.+?)\s+(\w+)\s*(=.*)?$", part, re.S) for part in plain.split(","))
    return [(match[1].replace(" ", ""), match[2]) for match in found if match]


def kind_of(type: str) -> str | None:
    member = re.fullmatch(r"vector<(\w+)>", type)
    kind = KINDS.get(member[1] if member else type)
    return f"{kind}[]" if kind and member else kind


def complex_kernels() -> set[str]:
    """The names of the ops that Paddle can run on complex tensors."""
    kernels = import_module("paddle").base.core._get_registered_phi_kernels("all")
    names = {name for name, keys in kernels.items() if any("complex" in key for key in keys)}
    return {RENAMED_KERNELS.get(name, name) for name in names}


def signatures(include: Path) -> Iterator[str]:
    dialect = include / "fluid/pir/dialect/operator/ir"
    classes = "".join((dialect / f"{x}_op.h").read_text() for x in ("pd", "manual", "control_flow"))
    # The builders spell an IntArray as a vector. The eager functions tell the two apart.
    eager = re.findall(r" (\w+)\((.*)\);", (include / "phi/api/include/api.h").read_text())
    arrays = {(op, x) for op, text in eager for type, x in parameters(text) if type == "IntArray"}
    arrays.add(("data", "shape"))
    take_complex = complex_kernels()
    for text in classes.split("\nclass "):
        name = re.search(r'return "pd_op\.(\w+)"', text)
        if not name or re.search(r"_grad_?$|_xpu_?$|_sp_?$", name[1]):
            continue
        builders = re.findall(r"static void Build\((.*?)\);", re.sub("//.*", "", text), re.S)
        lists = [parameters(x)[2:] for x in builders if "AttributeMap" not in x]
        fields = max(lists, key=lambda xs: sum(type == "Value" for type, _ in xs), default=[])
        attributes = {
            x: "intarray" if (name[1].rstrip("_"), x) in arrays else kind_of(type)
            for type, x in fields
            if type != "Value"
        }
        if lists and all(attributes.values()):
            listed = [f"{x}:{kind}" for x, kind in attributes.items()]
            if name[1].rstrip("_") in take_complex:
                listed.append("+complex")
            yield " ".join([name[1], str(len(fields) - len(attributes)), *listed])


def main() -> None:
    spec = find_spec("paddle")
    if spec is None or spec.origin is None:
        raise SystemExit("this script needs paddlepaddle")
    lines = sorted(set(signatures(Path(spec.origin).parent / "include/paddle")))
    header = (
        "# Name, number of operands, attributes, kernels. Written by scripts/paddle_signatures.py."
    )
    TARGET.write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main()
