"""The options that several subcommands share, and the objects that they stand for."""

import argparse
import ast
import json
from collections.abc import Container
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pyir
from pyir import files
from pyir.errors import ArgumentError
from pyir.formats import numpy_files
from pyir.runtime.signature import Signature
from pyir.runtime.targets import TARGETS


def add_model(parser: argparse.ArgumentParser, also: str = "") -> None:
    described = f"Paddle's model.json, its folder or its prefix, or a .mlir{also} file"
    parser.add_argument("model", metavar="MODEL", type=Path, help=described)


def add_compilation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--grad",
        action="append",
        metavar="NAME",
        help="also compute the gradient for this input or parameter; may be repeated",
    )
    parser.add_argument("--device", help="cpu (the default), cuda, cuda:1 or vulkan")
    add_target(parser)


def add_target(parser: Any) -> None:
    parser.add_argument(
        "--target",
        choices=[name for name, target in TARGETS.items() if target.precision == "f32"],
        help="the instruction set (default: the device's best)",
    )
    parser.add_argument(
        "--precision",
        choices=["f32", "bf16"],
        help="bf16 lets the operands of f32 products be rounded, for speed (default: f32)",
    )
    parser.add_argument(
        "--no-resident", action="store_true", help="on the CPU, dispatch each kernel by itself"
    )
    parser.add_argument(
        "--check-nan", action="store_true", help="fail at the first op that gives a NaN"
    )


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        action="append",
        dest="pinned",
        type=shape,
        metavar="NAME=1x3x48x320",
        help="pin the shape of an input, and fold the shape arithmetic; ? leaves an extent open",
    )
    parser.add_argument(
        "--outputs",
        action="append",
        metavar="NAME",
        help="give only this output, or this value as `pyir opt` prints it; may be repeated, or"
        " list several with commas",
    )


def add_execution(parser: argparse.ArgumentParser) -> None:
    add_model(parser, " or .vmfb")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=FILE.npy",
        help="an argument, from a file or written out, as in n=3 or x=[1.5,2j]; with --grad,"
        " OUTPUT_grad gives a cotangent, which is otherwise all ones",
    )
    add_compilation(parser)
    parser.add_argument(
        "--threads", type=int, help="worker threads (default: the cores that this process may use)"
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="end a longer call")
    parser.add_argument("--seed", type=int, help="makes random ops repeat from run to run")


def assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"{text!r} has no =")
    return name, value


def shape(text: str) -> tuple[str, tuple[int | None, ...]]:
    name, separator, written = text.rpartition("=")
    extents = written.split("x") if written else []
    if not separator or not all(extent.isdecimal() or extent == "?" for extent in extents):
        raise argparse.ArgumentTypeError(f"{text!r} is not a name and a shape, as in x=1x3x48x320")
    return name, tuple(None if extent == "?" else int(extent) for extent in extents)


def selected(program: "pyir.Program", options: argparse.Namespace) -> "pyir.Program":
    """The program as `--outputs` and `--shape` ask for it."""
    if lists := getattr(options, "outputs", None):
        split = ([text] if text in program.outputs else text.split(",") for text in lists)
        program = program.with_outputs(*(name for names in split for name in names))
    pinned = getattr(options, "pinned", None)
    return program.with_shapes(dict(pinned)) if pinned else program


def inputs(options: argparse.Namespace) -> dict[str, Any]:
    found = {}
    for name, source in options.input:
        if name in found:
            raise ArgumentError(f"the argument {name!r} is given twice")
        found[name] = _argument(source)
    return found


def _argument(source: str) -> Any:
    """JSON, Python's spelling of complex numbers, or else the name of a file."""
    with suppress(ValueError):
        return json.loads(source)
    with suppress(ValueError, SyntaxError, TypeError):
        if np.iscomplexobj(numbers := ast.literal_eval(source)):
            return numbers
    return numpy_files.read_npy(Path(source))


def typed(inputs: dict[str, Any], signature: Signature) -> dict[str, Any]:
    """The inputs, with the dtype that their files could not record."""
    return inputs | {
        spec.name: numpy_files.restored(given, spec.dtype)
        for spec in signature.inputs
        if isinstance(given := inputs.get(spec.name), np.ndarray)
    }


def program(options: argparse.Namespace, seeded: Container[str] | None = None) -> "pyir.Program":
    loaded = selected(pyir.load(options.model), options)
    if not options.grad:
        return loaded
    from pyir.transforms.autodiff import differentiate

    return pyir.run_passes(loaded, partial(differentiate, wrt=options.grad, seeded=seeded))


def is_compiled(options: argparse.Namespace) -> bool:
    if files.suffix_of(options.model) != ".vmfb":
        return False
    flags = {"grad": "grad", "target": "target", "pinned": "shape", "outputs": "outputs"}
    flags |= {"no_resident": "no-resident", "check_nan": "check-nan", "profile": "profile"}
    flags |= {"precision": "precision"}
    if given := [flag for key, flag in flags.items() if getattr(options, key, None)]:
        raise ArgumentError(f"{options.model}: --{given[0]} belongs to `pyir compile`")
    return True


def code_options(options: argparse.Namespace) -> dict[str, Any]:
    return {
        "device": options.device or "cpu",
        "target": options.target,
        "precision": options.precision or "f32",
        "resident": not options.no_resident,
        "check_nan": options.check_nan,
    }


def compiled(program: "pyir.Program | Path", options: argparse.Namespace) -> "pyir.Executable":
    more = {"threads": options.threads, "seed": options.seed}
    return pyir.compile(
        program, **code_options(options), **more, profile=getattr(options, "profile", False)
    )


def loaded(options: argparse.Namespace) -> "pyir.Executable":
    return pyir.load_compiled(options.model, options.threads, options.seed, options.device)


def limit(options: argparse.Namespace) -> dict[str, float]:
    return {} if options.timeout is None else {"timeout": options.timeout}
