"""A tensor's operators and methods, each of which builds ops."""

from pyir.dialects_td.core.methods import indexing, named, operators, ufuncs
from pyir.dialects_td.core.tensor_methods import TensorMethods


def install() -> None:
    """Give them to every tensor. The ops must be declared by now."""
    members = operators.MEMBERS | indexing.MEMBERS | ufuncs.MEMBERS | named.members()
    for name, member in members.items():
        setattr(TensorMethods, name, member)
