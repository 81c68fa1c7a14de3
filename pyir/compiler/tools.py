"""Runs IREE's tools side by side, in a temporary folder.

There are no threads: a thread would have to win the interpreter's lock from a busy compile for each
of its system calls, and none can start while Python exits.
"""

import os
import selectors
import subprocess
import tempfile
from collections import deque
from pathlib import Path
from typing import Self

from iree.compiler.tools.binaries import find_tool

from pyir.errors import CompileError
from pyir.runtime.devices import usable_cores


class Tools:
    """Use it as a context. On leaving, no tool is running and the folder is gone."""

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="pyir-")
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
        self._folder.cleanup()

    def file(self, name: str) -> Path:
        return Path(self._folder.name, name)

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
        # IREE gives its linker's command to a shell, unquoted, so every path is relative.
        environment = os.environ | {"TMPDIR": "."}
        while self._waiting and len(self._running.get_map()) < most:
            process = subprocess.Popen(
                self._waiting.popleft(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self._folder.name,
                env=environment,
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


def _failure(tool: str, status: int, messages: bytes) -> CompileError:
    lines = messages.decode(errors="replace").splitlines()
    summary = " ".join([f"{tool} ended with the status {status}.", *lines[:6]])
    reason = next((line for line in lines if "error:" in line), summary)
    return CompileError(f"IREE could not compile the program: {reason[:600]}")
