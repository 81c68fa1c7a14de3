"""Each parser, with valid inputs and a way to damage them. scripts/fuzz.py and the tests share it.

Whatever the bytes, `parse` may raise only `pyir.Error`.
"""

import copy
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import pyir
from pyir.formats.numpy_files import read_npy
from pyir.formats.paddle import weights
from support import CASES

FORMATS = CASES.parent / "formats"
NUMBERS = [
    -(2**63),
    -(2**31),
    -100,
    -2,
    -1,
    0,
    1,
    2,
    3,
    7,
    64,
    10**6,
    2**31,
    2**40,
    2**63 - 1,
    2**64,
]
ODDITIES = [None, True, "", "NULL", "../x", "\ud800", [], [[]], {}, 0.5, 1e308, float("nan")]


@dataclass(frozen=True)
class Parser:
    seeds: Callable[[], list[bytes]]
    mutate: Callable[..., bytes]
    parse: Callable[[bytes, Path], object]

    def check(self, content, folder):
        """Whether the content was accepted."""
        try:
            self.parse(content, folder)
        except pyir.Error as error:
            assert str(error)
            return False
        return True


def mutate_bytes(content, random):
    start = random.randrange(len(content) + 1)
    end = start + random.choice([0, 1, 1, 4, 8, 50, len(content)])
    source = random.randrange(len(content) + 1)
    choices = [
        b"",
        random.randbytes(1),
        b"\xff" * 8,
        b"\0" * 4,
        rb"\FF",
        "é".encode(),
        content[source : source + 40],
    ]
    return content[:start] + random.choice(choices) + content[end:]


def mutate_text(content, random):
    """Swaps a word for another, or a number for an extreme one."""
    tokens = re.split(rb'([%"]?[a-zA-Z_][\w.]*"?|%?\d+)', content)
    if len(tokens) < 3 or random.random() < 0.2:
        return mutate_bytes(content, random)
    i = random.randrange(1, len(tokens), 2)
    alike = [x for x in tokens[1::2] if x[:1] == tokens[i][:1]]
    if tokens[i].isdigit():
        alike = [str(number).encode() for number in NUMBERS]
    elif tokens[i].startswith(b'"pd'):
        alike = [f'"{name}"'.encode() for name in pyir.op_names()]
    tokens[i] = random.choice(alike)
    return b"".join(tokens)


def mutate_json(content, random):
    """Replaces, drops or repeats one node."""
    try:
        places = list(_places(document := json.loads(content)))
    except (ValueError, RecursionError):
        places = []
    if not places or random.random() < 0.05:
        return mutate_bytes(content, random)
    numbers = [(node, key) for node, key in places if type(node[key]) in (int, float)]
    ops = [(node, key) for node, key in places if key == "#" and "I" in node]
    node, key = random.choice(random.choice([places, places, numbers, numbers, ops]) or places)
    match random.randrange(8):
        case 0:
            del node[key]
        case 1:
            node[key] = random.choice(ODDITIES)
        case 2 if isinstance(node, list):
            node.insert(key, copy.deepcopy(node[key]))
        case 3 | 4 | 5 if type(node[key]) in (int, float):
            node[key] = random.choice(NUMBERS)
        case 3 | 4 | 5 if key == "#" and "I" in node:
            node[key] = "1." + random.choice(pyir.op_names()).partition(".")[2]
        case _:
            alike = [n[k] for n, k in places if k == key]
            node[key] = copy.deepcopy(random.choice(alike))
    return json.dumps(document, separators=(",", ":")).encode()


def _places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from _places(node[key])


def _small_models():
    return [file for file in sorted(CASES.glob("*/model.json")) if file.stat().st_size < 20_000]


def _write(file, content):
    file.write_bytes(content)
    return file


def _load(name):
    def parse(content, folder):
        program = pyir.load(_write(folder / name, content))
        return str(program), program.signature

    return parse


def _load_weights(content, folder):
    return weights.read(_write(folder / "weights", content), _mlp_parameters())


@cache
def _mlp_parameters():
    return pyir.load(CASES / "dense_mlp").signature.parameters


def _read_array(content, folder):
    return read_npy(_write(folder / "x.npy", content))


def _arrays():
    for array in (np.ones((2, 3), ">f4"), np.eye(2, dtype=bool).T, np.zeros(1, "i2,f8")):
        np.save(stream := io.BytesIO(), array)
        yield stream.getvalue()


PARSERS = {
    "json": Parser(
        lambda: [file.read_bytes() for file in _small_models()], mutate_json, _load("model.json")
    ),
    "mlir": Parser(
        lambda: [str(pyir.load(file)).encode() for file in _small_models()[::3]],
        mutate_text,
        _load("model.mlir"),
    ),
    "mlirbc": Parser(
        lambda: [pyir.load(file).bytecode() for file in _small_models()[::9]],
        mutate_bytes,
        _load("model.mlirbc"),
    ),
    "weights": Parser(
        lambda: [(CASES / "dense_mlp/model.pdiparams").read_bytes()], mutate_bytes, _load_weights
    ),
    "vmfb": Parser(
        lambda: [file.read_bytes() for file in sorted(FORMATS.glob("*/*.vmfb"))],
        mutate_bytes,
        lambda content, folder: pyir.load_compiled(_write(folder / "model.vmfb", content), 1),
    ),
    "npy": Parser(lambda: list(_arrays()), mutate_text, _read_array),
}
