"""The cache of compiled code, under accidents."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import compiled
from support.oracle import paddle

import pyir
from pyir import f32
from pyir.cli import main
from pyir.compiler import cache

A, B, C = (letter * 64 for letter in "abc")


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("PYIR_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_a_kill_during_a_write_leaves_the_old_entry_and_a_draft_that_is_swept(folder):
    cache.write(A, b"old")
    code = (
        "import resource, signal; from pyir.compiler import cache;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); cache.write({A!r}, bytes(10**5))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGXFSZ
    assert cache.read(A) == b"old"
    (draft,) = set(folder.iterdir()) - {folder / A}
    os.utime(draft, (0, 0))
    cache.write(B, b"new")
    assert sorted(file.name for file in folder.iterdir()) == [A, B]


def test_a_full_disk_costs_only_time(folder, monkeypatch):
    write = Path.write_bytes

    def fill(path, content):
        if path.parent != folder.resolve():
            return write(path, content)
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert compiled(lambda x: x + 1, f32)(2) == (3,)
    assert not list(folder.iterdir())


def test_readers_see_a_whole_entry_while_two_write():
    contents = [bytes([n]) * 200_000 for n in range(2)]

    def work(content):
        for _ in range(50):
            cache.write(A, content)
            assert cache.read(A) in contents

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, contents))


def test_the_least_recently_used_entry_makes_room(folder, monkeypatch):
    monkeypatch.setenv("PYIR_CACHE_MB", "1")
    for age, name in enumerate([A, B]):
        cache.write(name, bytes(400_000))
        os.utime(folder / name, (age, age))
    cache.read(A)
    cache.write(C, bytes(400_000))
    cache.write(B, bytes(2_000_000))
    assert [cache.read(name) is not None for name in (A, B, C)] == [True, False, True]


def test_the_command_shows_and_clears_only_its_own_files(folder, capsys):
    cache.write(A, bytes(300_000))
    (folder / "notes.txt").touch()
    assert main(["cache"]) == 0
    assert f"{folder}\nentries  1\nsize     0.3 MB" in capsys.readouterr().out
    assert main(["cache", "clear"]) == 0
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


def test_a_cached_path_starts_without_mlir_and_follows_its_files(tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "model.json"
    x = np.ones((1, 3), np.float32)

    def save(activation):
        layer = paddle.nn.Sequential(paddle.nn.Linear(3, 1, bias_attr=False), activation)
        layer[0].weight.set_value(np.full((3, 1), -2, np.float32))
        paddle.jit.save(layer, str(model.with_suffix("")), [paddle.static.InputSpec([1, 3])])

    save(paddle.nn.ReLU())
    assert pyir.compile(model)(x)[0] == 0
    code = (
        "import sys, pyir; print(pyir.compile(sys.argv[1])([[-1.0] * 3])[0].item(),"
        " 'iree.compiler.ir' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, model]).split() == [
        b"6.0",
        b"False",
    ]
    save(paddle.nn.Hardtanh())
    assert pyir.compile(model)(x)[0] == -1
