"""Gives the tests a compile cache of their own, and collects the files under lit/ as tests."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

LIT = Path(__file__).parent / "lit"


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYIR_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer():
    """A test that runs out of time takes its processes with it, and theirs too."""
    is_set = yield
    fail = signal.getsignal(signal.SIGALRM)

    def end_processes_and_fail(*arguments):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        fail(*arguments)

    if callable(fail):
        signal.signal(signal.SIGALRM, end_processes_and_fail)
    return is_set


def pytest_collection_modifyitems(items):
    """Once lavapipe is open, IREE's threads spin, and would slow every later test."""
    items.sort(key=lambda item: item.path.name == "test_gpus.py")


def pytest_collect_file(file_path, parent):
    is_test = file_path.suffix in (".mlir", ".py") and file_path.name != "lit.cfg.py"
    if is_test and file_path.is_relative_to(LIT):
        return LitFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makemodule(module_path, parent):
    module = yield
    return None if module_path.is_relative_to(LIT) else module


class LitFile(pytest.File):
    def collect(self):
        yield LitTest.from_parent(self, name="lit")


class LitTest(pytest.Item):
    def runtest(self):
        command = [Path(sys.executable).with_name("lit"), "--verbose", self.path]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            pytest.fail(done.stdout + done.stderr, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything but models, so another skip there means that something is missing."""
    report = yield
    if (
        report.skipped
        and os.environ.get("PYIR_NO_SKIPS")
        and "no models: " not in report.longrepr[2]
    ):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr[2]}"
    return report
