"""Chooses storage for what lowering left abstract: stacks, arrays and updates in place."""

from iree.compiler import ir

from dialects_td import function
from lowering.storage.containers import store_containers
from lowering.storage.edges import pass_through_slots
from lowering.storage.ordering import pin_host_reads
from lowering.storage.updates import update_in_place
from lowering.to_linalg import simplify


def assign_storage(module: ir.Module) -> None:
    """Keep stacks and arrays in host lists, and update owned tensors in place."""
    body = function.body_of(module)
    update_in_place(body)
    store_containers(module)
    simplify(module)
    pass_through_slots(body)
    pin_host_reads(body)
