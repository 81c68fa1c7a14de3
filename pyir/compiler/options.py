"""The choices that decide what code a compile gives."""

from dataclasses import dataclass

from pyir.errors import ArgumentError, CompileError
from pyir.runtime import devices
from pyir.runtime.targets import TARGETS, Target, host_processor


@dataclass(frozen=True)
class Options:
    target: Target
    is_resident: bool = True
    checks_nan: bool = False
    is_profiled: bool = False


def target_for(device: str, name: str | None, precision: str = "f32") -> Target:
    target = _at_full_precision(device, name)
    if precision == "f32":
        return target
    if precision != "bf16":
        raise ArgumentError(f"precision must be 'f32' or 'bf16', not {precision!r}")
    narrow = TARGETS.get(f"{target.name}-bf16")
    if narrow is None or (name is None and not narrow.is_present):
        raise CompileError("the precision bf16 needs a processor with AVX-512 BF16")
    return narrow


def _at_full_precision(device: str, name: str | None) -> Target:
    kind, _ = devices.parse(device)
    known = {x.name: x for x in TARGETS.values() if x.device == kind and x.precision == "f32"}
    if name is not None:
        found = known.get(name)
    elif kind == "cpu":
        found = host_processor()
    else:
        found = next(
            iter(devices.gpu(device).targets() if kind == "cuda" else known.values()), None
        )
    if found is None:
        asked = f"this {kind} device" if name is None else f"the target {name!r}"
        raise CompileError(
            f"{asked} is not supported; the targets for {kind} are {', '.join(known)}"
        )
    return found
