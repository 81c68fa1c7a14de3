"""A compile cache for the tests, time limits, checks of coverage, and the files under lit/."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support.without_rows import TESTED_ELSEWHERE

import pyir

TESTS = Path(__file__).parent
LIT = TESTS / "lit"


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYIR_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="module", autouse=True)
def ops_seen(request):
    """The ops that a module has compiled or differentiated so far, its fixtures included."""
    seen, file = set(), request.path.relative_to(TESTS).as_posix()

    def watched(function):
        def call(program, *arguments, **options):
            if isinstance(program, pyir.Program):
                seen.update(program.op_counts())
            return function(program, *arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        if any(test.startswith(f"{file}::") for test in TESTED_ELSEWHERE):
            patch.setattr(pyir, "compile", watched(pyir.compile))
            patch.setattr(pyir, "vjp", watched(pyir.vjp))
        yield seen


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    result = yield
    test = f"{pyfuncitem.path.relative_to(TESTS).as_posix()}::{pyfuncitem.name}"
    promised = {f"pd.{name}" for name in TESTED_ELSEWHERE.get(test, "").split()}
    if missing := promised - pyfuncitem.funcargs["ops_seen"]:
        pytest.fail(f"TESTED_ELSEWHERE names this test for {sorted(missing)}, which it never ran")
    return result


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
