"""Files that are not what they claim, and requests that no machine can meet."""

import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest
from support import CASES, compiled

import pyir
from pyir import f32, i64, pd
from pyir.formats import limits


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(CASES / "dense_mlp", tmp_path / "model")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a model's file was unpickled",)


def archive():
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as tar:
        tar.add(CASES / "dense_mlp", "model")
    return stream.getvalue()


@pytest.mark.parametrize("file", ["model.json", "model.pdiparams"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html>\n<html>", "HTML page"),
        (pickle.dumps({"w": Trap()}, 2), r"\.pdparams checkpoint"),
        (pickle.dumps({"w": Trap()}, 4), r"\.pdparams checkpoint"),
        (archive(), "tar or gzip archive"),
    ],
    ids=["lfs", "html", "pickle2", "pickle4", "tar"],
)
def test_impostors_are_named(folder, file, content, message):
    (folder / file).write_bytes(content)
    with pytest.raises(pyir.LoadError, match=f"{file}: this is .*{message}"):
        pyir.load(folder)


def test_a_pipe_is_not_waited_for(folder):
    (folder / "model.pdiparams").unlink()
    os.mkfifo(folder / "model.pdiparams")
    with pytest.raises(pyir.LoadError, match="not a regular file"):
        pyir.load(folder)


def test_names_stay_text_and_the_folder_stays_as_it_is(folder):
    file = folder / "model.json"
    file.write_text(file.read_text().replace("linear_", '../../\\"\\n/'))
    folder.chmod(0o500)
    before = sorted(folder.parent.rglob("*"))
    program = pyir.load(folder)
    assert pyir.compile(program).signature.parameters[0].name == '../../"\n/0.b_0'
    assert sorted(folder.parent.rglob("*")) == before


MAIN = "func.func @main(%x: tensor<f32>) -> tensor<f32> {{ {} return %x : tensor<f32> }}"


def test_text_brings_nothing_but_the_program():
    with pytest.raises(pyir.LoadError, match=r"only functions, not util\.initializer"):
        pyir.parse("util.initializer { util.return }" + MAIN.format(""))
    op = '%y = "pd.exp"(%x) : (tensor<f32>) -> tensor<f32> loc("a"("/some/file":1:1))'
    text = f"module attributes {{hal.x = 1}} {{ func.func private @f() {MAIN.format(op)} }}"
    kept = pyir.parse(text).text(locations=True)
    assert "pd.exp" in kept
    assert not any(word in kept for word in ("hal.x", "@f", "/some/file"))


def test_escapes_must_spell_text():
    with pytest.raises(pyir.LoadError, match=r"line 1: .* UTF-8"):
        pyir.parse(MAIN.format(r'"func.\FF"() : () -> ()'))
    named = MAIN.format("").replace(")", r' {pd.name = "\E6\A8\A1\\FF"})', 1)
    assert pyir.parse(named).inputs == ("模\\FF",)


def write_oversized_files(folder):
    """Returns each file with the words that must refuse it."""
    document = json.loads((CASES / "dense_mlp/model.json").read_bytes())
    block = document["program"]["regions"][0]["blocks"][0]

    def with_ops(*ops):
        block["ops"] = ops
        return json.dumps(document)

    def full(shape):
        result = {"%": 1, "TT": {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, [1]]}}
        settings = {"shape": shape, "value": 1.0, "dtype": "float32"}
        listed = [{"N": key, "AT": {"#": "", "D": value}} for key, value in settings.items()]
        return {"#": "1.full", "I": [], "O": [result], "A": listed}

    nested = full([1])
    for _ in range(100):
        regions = [{"blocks": [{"args": [], "ops": [nested]}]}]
        nested = {"#": "1.new", "I": [], "O": [], "A": [], "regions": regions}
    doubling = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    contents = {
        "ops.json": (with_ops(*[{}] * (limits.MOST_OPS + 1)), "more than 200,000 ops"),
        "nested.json": (with_ops(nested), "nests more than 32"),
        "constant.json": (with_ops(full([1] * 5_000_000)), "5,000,000 elements"),
        "rank.json": (with_ops(full([1] * 40)), "rank 40"),
        "extent.json": (with_ops(full([2**40, 2**40])), "limit of 2**48"),
        "size.json": ("", "the limit is 134,217,728"),
        "ops.mlir": (MAIN.format('"a.b"() : () -> ()\n' * 200_001), "more than 200,000 ops"),
        "nested.mlir": ("#a = " + "[" * 10**6, "nest more than 200"),
        "aliases.mlir": ("#a0 = 1\n" + doubling + MAIN.format(""), "other aliases"),
        "comment.mlir": ("#a = [#b.c<//>, " + "[" * 10**6, "has no place"),
        "affine.mlir": ("#a = affine_map<(i) -> (" + "-" * 10**6 + "i)>", "has no place"),
    }
    for name, (content, _) in contents.items():
        (folder / name).write_text(content)
    os.truncate(folder / "size.json", 2**36)
    return {str(folder / name): words for name, (_, words) in contents.items()}


UNDER_CAPS = """
import resource, sys, pyir.program.loading
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for file in sys.argv[1:]:
    try:
        print(pyir.load(file))
    except pyir.Error as error:
        print(error)
"""


def test_limits_refuse_under_caps_on_memory_and_time(tmp_path):
    expected = write_oversized_files(tmp_path)
    said = subprocess.check_output([sys.executable, "-c", UNDER_CAPS, *expected], text=True)
    for line, (file, words) in zip(said.splitlines(), expected.items(), strict=True):
        assert line.startswith(file)
        assert words in line


def test_a_count_that_rules_would_unroll():
    split = '"pd.split_with_num"(%x, %axis) {num = 4000000000} : (tensor<?xf32>, tensor<i64>) -> !v'
    text = f"""!v = !pd.vec<tuple<>>
        func.func @main(%x: tensor<?xf32>) {{
          %axis = "pd.full"() {{shape = [], value = 0, dtype = i64}} : () -> tensor<i64>
          %parts = {split}
          return
        }}"""
    with pytest.raises(pyir.UnsupportedError, match="num is 4,000,000,000, and the limit"):
        pyir.parse(text)


def test_an_allocation_that_cannot_succeed_is_an_error():
    def corner(m, n):
        return pd.scatter(pd.ones([m, n]), [1], pd.zeros([1, n]))[0, 0]

    function = compiled(corner, i64, i64)
    for m, n in [(2**24, 2**24), (2**32, 2**32), (2**62, 1), (2**61 + 1, 8), (-1, 2)]:
        with pytest.raises(pyir.ExecutionError):
            function(m, n)
    assert function(2, 3) == (1,)


def test_an_argument_that_cannot_be_copied_is_an_error():
    with pytest.raises(pyir.Error, match="memory"):
        compiled(lambda x: x.sum(), f32[None])(np.broadcast_to(np.float32(1), 2**48))


@pytest.mark.parametrize(
    ("name", "fn"),
    [
        ("gather", lambda x, i: pd.gather(x, i)),
        ("scatter", lambda x, i: pd.scatter(x, i, x[:1] * 2)),
        ("embedding", lambda x, i: pd.embedding(i, x)),
    ],
)
def test_an_index_out_of_range_names_the_op(name, fn):
    function, x = compiled(fn, f32[None, 2], i64[1]), np.ones((3, 2), np.float32)
    for index in (3, -4, 2**32, 2**63 - 1, -(2**63)):
        with pytest.raises(pyir.ExecutionError, match=rf"pd\.{name} .*out of range"):
            function(x, [index])
    assert function(x, [2])[0].shape[1] == 2


def test_python_numbers_take_the_dtype_only_if_they_fit():
    assert pyir.u8[2].accept([1, 255]).dtype == np.uint8
    assert pyir.bf16.accept(1.5) == 1.5
    for spec, given in [(pyir.u8, 256), (pyir.u8, -1), (i64, 0.5), (pyir.boolean, 2), (f32, ["a"])]:
        with pytest.raises(pyir.ArgumentError):
            spec.accept(given)


def test_a_huge_result_number_is_refused_before_the_parser_makes_room_for_it():
    text = "func.func @main(%x: tensor<f32>) { return %x #2147483648 : tensor<f32> }"
    with pytest.raises(pyir.Error, match="numbers of results"):
        pyir.parse(text)
