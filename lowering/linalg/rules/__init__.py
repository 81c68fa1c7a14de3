"""A lowering for each primitive, by family. Importing this package registers them all."""

from . import (
    control_flow,
    creation,
    elementwise,
    gathers,
    host_calls,
    kernel_calls,
    movement,
    reductions,
    special,
)

__all__ = [
    "control_flow",
    "creation",
    "elementwise",
    "gathers",
    "host_calls",
    "kernel_calls",
    "movement",
    "reductions",
    "special",
]
