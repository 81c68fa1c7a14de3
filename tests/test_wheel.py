"""What `pip install` gives."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(*folder.glob("*.whl")) as archive:
        yield archive


def test_it_holds_only_pyir_and_all_of_it(wheel):
    names = [name for name in wheel.namelist() if ".dist-info/" not in name]
    places = {"pyir": "pyir", "dialects_td": "pyir/dialects_td", "lowering": "pyir/lowering"}
    sources = [
        Path(place, Path(folder, name).relative_to(ROOT / package)).as_posix()
        for package, place in places.items()
        for folder, _, files in os.walk(ROOT / package)
        for name in files
        if not name.endswith(".pyc")
    ]
    assert sorted(names) == sorted(sources)


def test_the_readme_runs_beside_files_with_the_names_of_its_folders(wheel, tmp_path):
    wheel.extractall(site := tmp_path / "site")
    shutil.copytree(ROOT / "examples" / "pendulum", tmp_path / "examples" / "pendulum")
    for name in ("lowering", "dialects_td"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the decoy was imported')")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    ending = """
assert pyir.jit(lambda x: x * 2)(1.5) == 3
import sys
print(*(x.__file__ for name, x in sys.modules.items() if name.startswith("pyir")), sep="\\n")
"""
    (tmp_path / "main.py").write_text(example + ending)
    variables = os.environ | {"PYTHONPATH": str(site), "PYIR_CACHE_DIR": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path, env=variables)
    files = output.decode().splitlines()
    assert any("lowering" in file for file in files)
    assert all(Path(file).is_relative_to(site) for file in files)
