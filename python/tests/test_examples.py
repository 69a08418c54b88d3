"""The manual's page and the example program, each in an empty folder."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_manual(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"(?s)```dsl\n(// (\S+)\n.*?)```", page):
        Path(name).write_text(text, encoding="utf-8")
    blocks = re.findall(r"(?s)```python\n(.*?)```", page)
    assert blocks
    Path("manual.py").write_text("\n".join(blocks), encoding="utf-8")
    runpy.run_path("manual.py")


def test_the_example(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    monkeypatch.setattr("sys.argv", ["blas.py"])
    runpy.run_path(str(ROOT / "examples/python/blas.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert "x . (2x + 1) = 661650 on" in output
    assert "out of range for `y`" in output
