"""The choices that decide what code a compile gives."""

from dataclasses import dataclass

from pyir.errors import CompileError
from pyir.runtime import devices
from pyir.runtime.targets import TARGETS, Target, host_processor


@dataclass(frozen=True)
class Options:
    target: Target
    is_resident: bool = True
    checks_nan: bool = False
    is_profiled: bool = False


def target_for(device: str, name: str | None) -> Target:
    kind, _ = devices.parse(device)
    known = {target.name: target for target in TARGETS.values() if target.device == kind}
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
