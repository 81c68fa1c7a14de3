"""How an MLIR op's flat list of operands, or of results, is divided among its fields."""

from collections.abc import Sequence
from typing import Any

from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Field

# The attribute that gives the number of operands in each field, for an op with optional ones.
SEGMENTS = "operandSegmentSizes"


class Segments:
    def __init__(self, fields: Sequence[Field], what: str) -> None:
        self.fields = fields
        self.what = what
        self.names = [field.name for field in fields]
        self.is_sized = any(field.is_optional for field in fields)
        self.is_one_each = not (self.is_sized or any(field.is_variadic for field in fields))

    def split(self, values: Sequence[Any], sizes: Any = None) -> dict[str, Any]:
        """For each field: a value, a tuple of them, or `None`."""
        if self.is_one_each and len(values) == len(self.names):
            return dict(zip(self.names, values))  # noqa: B905 (A keyword slows `zip` down.)
        if sizes is None:
            sizes = self._default_sizes(len(values))
        elif not self._are_sizes(sizes, len(values)):
            raise IRError(f"{SEGMENTS} does not match the operands")
        groups: dict[str, Any] = {}
        start = 0
        for field, size in zip(self.fields, sizes, strict=True):
            group = tuple(values[start : start + size])
            groups[field.name] = group if field.is_variadic else group[0] if group else None
            start += size
        return groups

    def _default_sizes(self, count: int) -> list[int]:
        """Spare values go to the variadic field, or to the first optional ones."""
        sizes = [int(not (field.is_optional or field.is_variadic)) for field in self.fields]
        for i, field in enumerate(self.fields):
            if field.is_optional or field.is_variadic:
                spare = max(count - sum(sizes), 0)
                sizes[i] = spare if field.is_variadic else min(spare, 1)
        if sum(sizes) != count:
            names = ", ".join(self.names) or "none"
            raise IRError(f"has {count} {self.what}, but needs {sum(sizes)} ({names})")
        return sizes

    def _are_sizes(self, sizes: Any, count: int) -> bool:
        return (
            isinstance(sizes, tuple)
            and len(sizes) == len(self.fields)
            and all(isinstance(size, int) and size >= 0 for size in sizes)
            and sum(sizes) == count
        )
