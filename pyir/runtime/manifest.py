"""What a compiled module says about itself, in the reflection strings of `@manifest`."""

import json
from dataclasses import dataclass, field
from typing import Any

import iree.runtime as rt

from pyir.errors import LoadError
from pyir.runtime.signature import Signature

FORMAT_VERSION = 2
MANIFEST_KEY = "pyir.manifest"


@dataclass(frozen=True)
class Manifest:
    signature: Signature
    target: str
    written_parameters: list[str]
    # The element types in the kernels, which a GPU may lack.
    element_types: list[str]
    # Where the parameters lie in what `@weights` returns, if the module has them.
    weight_offsets: list[int] | None
    # The layout of the resident form, if the module has one.
    resident: dict[str, Any] | None
    # For a parameter that has a prepack: its name, and the item size and the rank of each result.
    prepacks: dict[str, tuple[str, list[tuple[int, int]]]] = field(default_factory=dict)
    # For each check of the hosted form, the texts around the numbers in its message.
    messages: list[list[str]] = field(default_factory=list)
    # The hosted form's calls to routines of the runtime.
    host_calls: list[dict[str, Any]] = field(default_factory=list)

    def to_json(self) -> str:
        fields = {**vars(self), "signature": self.signature.to_json(), "format": FORMAT_VERSION}
        return json.dumps(fields)

    @classmethod
    def of(cls, module: rt.VmModule) -> "Manifest":
        holder = module.lookup_function("manifest")
        if holder is None or MANIFEST_KEY not in holder.reflection:
            raise LoadError("the module was not compiled by pyir")
        fields = json.loads(holder.reflection[MANIFEST_KEY])
        if (version := fields.pop("format")) not in range(1, FORMAT_VERSION + 1):
            raise LoadError(f"the module has format {version}, and needs a newer pyir")
        if "packers" in fields:  # Their name in format 1.
            fields["prepacks"] = fields.pop("packers")
        if version == 1 and fields["resident"]:
            _upgrade(fields["resident"])
        return cls(**fields | {"signature": Signature.from_json(fields["signature"])})


def _upgrade(layout: dict[str, Any]) -> None:
    """Code of format 1 has no numbers in its messages, no clock, and no stack of its own."""
    layout["messages"] = [[text] for text in layout["messages"]]
    layout["words"] |= dict.fromkeys(("stack", "clock", "clock_id", "patience"), layout["size"])
    layout |= {"size": layout["size"] + 1, "stack": 1}
