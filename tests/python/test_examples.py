"""The examples in the docstrings, the manual and the gallery all run."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("name", ["", "._drop_ins", "._model", "._regrid", "._studies", ".sklearn"])
def test_docstrings(name):
    failed, attempted = doctest.testmod(importlib.import_module("barynet" + name))
    assert attempted > 0 and failed == 0


@pytest.mark.parametrize("page", ["python.md", "from-scipy-or-matlab.md"])
def test_the_manuals_code(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    serial = [block for block in blocks if "mpi4py" not in block]
    assert serial
    exec("\n".join(serial), {})


@pytest.mark.parametrize("name, holds", [
    ("map_with_interval", lambda names: 0.9 < names["covered"] < 0.99),
    ("surrogate", lambda names: abs(names["best"].x - [1, 1]).max() < 0.01),
    ("time_steps", lambda names: names["error"] < 0.01),
    ("lidar", lambda names: names["error"] < 0.1),
])
def test_the_gallery(name, holds, tmp_path, monkeypatch):
    if name == "lidar":
        pytest.importorskip("laspy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("sys.argv", [name])
    assert holds(runpy.run_path(str(ROOT / "examples" / "python" / f"{name}.py")))
    assert (tmp_path / f"{name}.png").stat().st_size > 0
