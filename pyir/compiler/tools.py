"""Runs IREE's tools side by side, in a temporary folder.

There are no threads: a thread would have to win the interpreter's lock from a busy compile for each
of its system calls, and none can start while Python exits.
"""

import os
import selectors
import shutil
import subprocess
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from iree.compiler.tools.binaries import find_tool

from pyir.errors import CompileError
from pyir.runtime.devices import usable_cores


class Tools:
    """Use it as a context. On leaving, no tool is running and the folder is gone."""

    def __enter__(self) -> Self:
        with _failing_to("make a temporary folder"):
            self._folder = Path(tempfile.mkdtemp(prefix="pyir-"))
        # This also runs if Python exits under a daemon thread.
        self._remove_folder = weakref.finalize(self, _remove, self._folder, os.getpid())
        self._cores = usable_cores()
        self._waiting: deque[list[str]] = deque()
        self._running = selectors.DefaultSelector()  # A tool has ended when its stderr does.
        return self

    def __exit__(self, *exception: object) -> None:
        processes = [key.data[0] for key in self._running.get_map().values()]
        for process in processes:
            process.kill()
        for process in processes:
            process.communicate()  # This also waits for a linker that it has started.
        self._running.close()
        self._remove_folder()

    def write(self, name: str, content: bytes) -> None:
        with _failing_to(f"write to {self._folder}"):
            (self._folder / name).write_bytes(content)

    def read(self, name: str) -> bytes:
        with _failing_to(f"read from {self._folder}"):
            return (self._folder / name).read_bytes()

    def submit(self, tool: str, source: str, result: str, *flags: str) -> None:
        """Queue a run of `tool` from one file of the folder to another."""
        path = str(Path(find_tool(tool)).absolute())
        options = "-o", result, "--mlir-print-op-on-diagnostic=false", *flags
        self._waiting.append([path, source, *options])

    def poll(self) -> None:
        """Start what fits on the cores that the caller leaves free."""
        self._collect(timeout=0)
        self._start(self._cores - 1)

    def wait(self) -> None:
        """Finish all that was submitted."""
        while self._waiting or self._running.get_map():
            self._start(self._cores)
            self._collect(timeout=None)

    def _start(self, most: int) -> None:
        while self._waiting and len(self._running.get_map()) < most:
            command = self._waiting.popleft()
            with _failing_to(f"start {command[0]}"):
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    # IREE gives its linker's command to a shell unquoted, so paths are relative.
                    cwd=self._folder,
                    env=os.environ | {"TMPDIR": "."},
                )
            assert process.stderr
            self._running.register(process.stderr, selectors.EVENT_READ, (process, bytearray()))

    def _collect(self, timeout: float | None) -> None:
        for key, _ in self._running.select(timeout):
            process, messages = key.data
            if text := os.read(key.fd, 1 << 16):
                messages += text
                continue
            status = process.wait()
            self._running.unregister(process.stderr)
            process.stderr.close()
            if status:
                raise _failure(Path(process.args[0]).name, status, messages)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves it to its parent.
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _failing_to(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CompileError(f"the compiler cannot {action}: {error.strerror}") from None


def _failure(tool: str, status: int, messages: bytes) -> CompileError:
    lines = messages.decode(errors="replace").splitlines()
    summary = " ".join([f"{tool} ended with the status {status}.", *lines[:6]])
    reason = next((line for line in lines if "error:" in line), summary)
    return CompileError(f"IREE could not compile the program: {reason[:600]}")
