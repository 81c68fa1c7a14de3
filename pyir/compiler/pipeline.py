"""The passes that take a program to a target. `compile`, `opt` and the export all run them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from iree.compiler import ir
from iree.compiler.passmanager import PassManager

from pyir.compiler import forms
from pyir.compiler.options import Options
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.ops.containers.arrays import ArrayAddOp
from pyir.dialects_td.primitives.convolution import NarrowGroupsConvOp
from pyir.lowering.backends import hosted, resident
from pyir.lowering.bufferize.containers import lower_containers
from pyir.lowering.bufferize.conversion import bufferize
from pyir.lowering.codegen.cpu.machine import Processor
from pyir.lowering.codegen.gpu.machine import Gpu
from pyir.lowering.codegen.machine import Machine
from pyir.lowering.codegen.schedule import Observer, schedule
from pyir.lowering.core.checks import drop_numbers
from pyir.lowering.export.complex_interface import restore_complex_types
from pyir.lowering.export.growable import RANDOM_COUNTER, use_growable_tensors
from pyir.lowering.export.interface import Placement, finish_interface
from pyir.lowering.export.long_sums import widen_long_sums
from pyir.lowering.export.named_ops import ExportBuilder, rewrite_primitives
from pyir.lowering.export.stock_iree.control_flow import adapt_control_flow
from pyir.lowering.export.stock_iree.fusion import separate_crossed_reads
from pyir.lowering.export.stock_iree.opaque import Opaque
from pyir.lowering.export.stock_iree.tensor_ops import adapt_tensor_ops
from pyir.lowering.linalg.conversion import lower_to_linalg
from pyir.lowering.math.elementary import expand_math
from pyir.runtime.complex_arrays import as_pairs
from pyir.runtime.signature import Array, Signature
from pyir.runtime.targets import Target
from pyir.transforms.cleanup import canonicalize
from pyir.transforms.decompose import decompose, decompose_to_reals
from pyir.transforms.hoisting import hoist_invariants
from pyir.transforms.host_calls import WITH_ROUTINES, call_host_routines
from pyir.transforms.layout import sink_transposes
from pyir.transforms.long_loops import split_long_loops
from pyir.transforms.long_sums import compensate_long_sums
from pyir.transforms.nan_checks import insert_nan_checks
from pyir.transforms.narrow_products import sum_narrow_products
from pyir.transforms.outer_products import batch_outer_products
from pyir.transforms.shapes import infer_shapes
from pyir.transforms.wide_sums import widen_sums

Pass = Callable[[ir.Module], object]
Weights = Mapping[str, Array]


class Step(NamedTuple):
    name: str
    run: Pass


@dataclass(frozen=True)
class Export:
    """The target that is MLIR's upstream dialects, for another compiler."""

    kept: frozenset[type[Op]]  # These ops stay whole.
    adapts_math: bool
    adapts_scf: bool
    placement: Placement
    signature: Signature


def pipeline(
    options: Options | Export, weights: Weights | None = None, take_kernel: Observer | None = None
) -> list[Step]:
    """With `weights`, the module holds them, and runs without pyir.

    `take_kernel` gets each new kernel, if the later passes need no more than its declaration.
    """
    if isinstance(options, Export):
        steps = [*_simplify(options.kept, True), *_export(options, weights or {})]
    else:
        steps = [*_prologue(options), *_optimise(options.target)]
        steps += _compile(options, weights, take_kernel)
    return [Step(*step) for step in steps]


Steps = Iterator[tuple[str, Pass]]


def _prologue(options: Options) -> Steps:
    yield "infer-shapes", infer_shapes
    yield "record-signature", forms.record_signature
    if options.checks_nan:
        yield "check-nan", insert_nan_checks


def _simplify(kept: frozenset[type[Op]], widens_scatters: bool, calls_host: bool = False) -> Steps:
    yield (
        "decompose",
        partial(decompose_to_reals, kept=kept | WITH_ROUTINES if calls_host else kept),
    )
    if calls_host:
        yield "call-host-routines", partial(call_host_routines, kept=kept)
    yield "canonicalize", canonicalize
    yield "sink-transposes", sink_transposes
    yield "widen-sums", partial(widen_sums, scatters=widens_scatters)


def _optimise(target: Target) -> Steps:
    # Later passes treat these ops better than their decompositions.
    kept = {ArrayAddOp} if target.is_gpu else {ArrayAddOp, NarrowGroupsConvOp}
    with_kernels = frozenset(_machine(target).kernels)
    yield from _simplify(with_kernels | kept, False, calls_host=not target.is_gpu)
    yield "sum-narrow-products", sum_narrow_products
    yield "hoist-invariants", hoist_invariants
    yield "batch-outer-products", batch_outer_products
    yield "compensate-long-sums", compensate_long_sums
    if target.is_gpu:
        yield "split-long-loops", split_long_loops


def _compile(options: Options, weights: Weights | None, take_kernel: Observer | None) -> Steps:
    target = options.target
    is_resident = options.is_resident and not target.is_gpu
    on_kernel = take_kernel if is_resident and weights is None else None
    yield "lower", lower_to_linalg
    yield "expand-math", expand_math
    if target.is_gpu:
        yield "record-element-types", forms.record_element_types
    yield "schedule", partial(schedule, machine=_machine(target), on_kernel=on_kernel)
    yield "split-prepare", forms.split_prepare
    yield "lower-containers", lower_containers
    if is_resident:
        if weights is None:
            yield "split-prepacks", forms.split_prepacks
        else:
            yield "nest-hosted", partial(forms.nest_hosted_form, options=options, weights=weights)
        yield "bufferize", partial(bufferize, memory=resident.MEMORY)
        yield "to-native", partial(forms.to_native, options=options)
    else:
        yield "bufferize", partial(bufferize, memory=hosted.MEMORY)
        yield "to-hal", partial(forms.to_hal, options=options, weights=weights)
    yield "add-manifest", partial(forms.add_manifest, target=target)


def _machine(target: Target) -> Machine:
    if target.is_gpu:
        return Gpu()
    return Processor(target.vector_bytes, target.vector_registers, target.precision == "bf16")


def _export(options: Export, weights: Weights) -> Steps:
    if options.adapts_math:
        yield "widen-long-sums", widen_long_sums
    yield "name-primitives", rewrite_primitives
    yield "decompose", partial(decompose, kept=options.kept)
    yield "canonicalize", canonicalize
    yield "lower", lambda module: lower_to_linalg(module, ExportBuilder(set(options.kept)))
    yield "use-growable-tensors", use_growable_tensors
    yield "drop-numbers", drop_numbers
    yield "adapt-tensor-ops", adapt_tensor_ops
    stored = {RANDOM_COUNTER: np.array(0)} | {name: as_pairs(x) for name, x in weights.items()}
    yield "place-weights", partial(finish_interface, weights=stored, placement=options.placement)
    if options.signature.has_complex_arrays:
        yield "restore-complex-types", partial(_restore_complex_types, signature=options.signature)
    yield "adapt-to-iree", partial(_adapt_to_iree, adapts_scf=options.adapts_scf)
    if options.adapts_math:
        yield "expand-math", expand_math
    yield "cse", lambda module: PassManager.parse("builtin.module(cse)").run(module.operation)


def _restore_complex_types(module: ir.Module, signature: Signature) -> None:
    arguments = {x.name for x in signature.inputs + signature.parameters if x.dtype.kind == "c"}
    results = [i for i, x in enumerate(signature.outputs) if x.dtype.kind == "c"]
    restore_complex_types(module, arguments, results)


def _adapt_to_iree(module: ir.Module, adapts_scf: bool) -> None:
    opaque = Opaque(module)
    separate_crossed_reads(module, opaque)
    if adapts_scf:
        adapt_control_flow(module, opaque)
