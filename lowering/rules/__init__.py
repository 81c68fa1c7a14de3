"""A lowering for each primitive, by family. Importing this package registers them all."""

from lowering.rules import (  # noqa: F401
    control_flow,
    creation,
    elementwise,
    gathers,
    movement,
    reductions,
)
