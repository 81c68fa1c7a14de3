"""A stack of tuples as a stack of tensors and words.

A tuple is its members, and then the extents that their types leave open. If the tuples on a stack
differ, a tag follows, which stands for the ranks and the element types.
"""

from collections.abc import Hashable, Iterable, Sequence

from iree.compiler import ir

from pyir.lowering.bufferize import mem
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import from_index, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg.rules.control_flow import pass_on, passed_type, receive


def _is_tensor(type: ir.Type) -> bool:
    return isinstance(type, ir.RankedTensorType)


def _kind(types: Sequence[ir.Type]) -> Hashable:
    return tuple((x.rank, x.element_type) if _is_tensor(x) else x for x in types)


class Stack:
    def __init__(self, tuples: Iterable[Sequence[ir.Type]], is_balanced: bool) -> None:
        """`tuples` has the types of each push and each pop."""
        self._handle = mem.create(
            "stack", [ir.OpaqueType.get("mem", "stack")], balanced=is_balanced
        ).result
        self._kinds: dict[Hashable, set[tuple[ir.Type, ...]]] = {}
        may_be_empty = False
        for types in tuples:
            self._kinds.setdefault(_kind(types), set()).add(tuple(types))
            may_be_empty |= all(_is_tensor(x) and 0 in x.shape for x in types)
        self._has_tags = len(self._kinds) > 1 or may_be_empty

    def _tag(self, types: Sequence[ir.Type]) -> int:
        return list(self._kinds).index(_kind(types))

    def _is_exact(self, types: Sequence[ir.Type]) -> bool:
        """Whether the tag settles the types. Otherwise static extents are pushed too."""
        return len(self._kinds[_kind(types)]) == 1

    def has_elements(self) -> Scalar:
        truth = ir.IntegerType.get_signless(1)
        return Scalar(mem.create("has_elements", [truth], self._handle).result)

    def push(self, members: Sequence[ir.Value]) -> None:
        types = [x.type for x in members]
        if is_exact := self._is_exact(types):
            members = pass_on(members, types)
        sizes = (n for x in members if _is_tensor(x.type) for n in structured.sizes_of(x))
        words = [n for n in sizes if not (is_exact and isinstance(n, int))]
        if self._has_tags:
            words.append(self._tag(types))
        pushed = (x if _is_tensor(x.type) else to_index(Scalar(x)) for x in members)
        mem.create("push", [], self._handle, *pushed, *words)

    def _pop_word(self) -> Scalar:
        return Scalar(mem.create("pop_word", [ir.IndexType.get()], self._handle).result)

    def pop(self, types: Sequence[ir.Type], place: str) -> Sequence[ir.Value]:
        def expect(word: int) -> None:
            message = f"{place}: the tuple on the stack has other types"
            structured.check(self._pop_word().equals(scalar.index(word)), message)

        structured.check(self.has_elements(), f"{place}: the stack is empty")
        if self._has_tags:
            expect(self._tag(types))
        is_exact = self._is_exact(types)
        last_first = [passed_type(x) if is_exact else x for x in reversed(types)]
        extents: list[list[Scalar]] = [[] for _ in types]
        for type, found in zip(last_first, extents, strict=True):
            for n in reversed(type.shape if _is_tensor(type) else ()):
                if n < 0:
                    found.insert(0, self._pop_word())
                elif not is_exact:
                    expect(n)
        members = [
            mem.create("pop", [type], self._handle, *found).result
            if _is_tensor(type)
            else from_index(self._pop_word(), type).value
            for type, found in zip(last_first, extents, strict=True)
        ][::-1]
        return receive(members, types) if is_exact else members
