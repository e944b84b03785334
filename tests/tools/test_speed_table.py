"""tools/benchmarks/speed.py. No test depends on how long anything takes."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).resolve().parents[2] / "tools/benchmarks"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


def speed(*words):
    command = [sys.executable, BENCHMARKS / "speed.py", *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.stdout.splitlines()]
    return done.returncode, [dict(zip(rows[0], row, strict=True)) for row in rows[2:]], done.stderr


@pytest.mark.parametrize(
    ("theirs", "ours", "target", "cells"),
    [
        (2.0, 0.5, 4, "2 s | 500 ms | 4 | 4 | yes"),
        (1.9999, 0.5, 4, "2 s | 500 ms | 4 | 4 | no"),
        (3.5, 0.002, None, "3.5 s | 2 ms | 1,750 |  | "),
        (None, 12.34, 2, "install it | 12.3 s |  | 2 | "),
    ],
)
def test_a_row_gives_the_ratio_and_judges_it_unrounded(module, theirs, ours, target, cells):
    row = module("table").versus("Work", "Python", module("peers").Peer("Peer", "it"), theirs, ours, target)
    assert str(row) == f"| Work | Python | Peer | {cells} |"


def test_a_limit_may_be_reached_but_not_passed(module):
    values = [4, 4.001, float("nan")]
    assert [module("table").at_most("", "", it, 4, "GB").met for it in values] == ["yes", "no", "no"]


def test_a_missing_program_gives_rows_that_say_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, rows, _ = speed("--quick", "token_scoring")
    assert (status, [row["Through"] for row in rows]) == (0, ["command", "Python"] * 3)
    assert {(row["The peer's"], row["Ratio"], row["Met"]) for row in rows} == {
        ("install Debian's `sctk`", "", "")
    }
    assert all(row["sedkit's"].endswith("s") for row in rows)


def test_a_library_that_does_not_import_is_missing(monkeypatch, tmp_path):
    (tmp_path / "sed_eval.py").write_text("raise ImportError('no pkg_resources')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, rows, _ = speed("--quick", "event_scoring")
    cells = [(row["The peer's"], row["Ratio"]) for row in rows if row["Peer"].startswith("sed_eval")]
    assert (status, cells) == (0, [("install PyPI's `sed_eval` and `setuptools<81`", "")] * 12)


def test_a_part_that_fails_says_why_and_costs_no_other(tmp_path):
    status, rows, errors = speed("--quick", "--corpus", tmp_path, "race", "token_scoring")
    assert (status, len(rows), rows[0]["Met"]) == (1, 7, "no")
    assert "`race` failed" in rows[0]["Work"]
    assert "weak.csv" in errors


@pytest.mark.parametrize(("part", "cause"), [("psd", "there is no part 'psd'"), ("race", "needs --corpus")])
def test_a_mistake_is_refused_before_any_work(part, cause):
    status, rows, errors = speed("losses", part)
    assert (status, rows) == (2, [])
    assert cause in errors


def test_every_script_and_part_imports(module):
    listed = module("speed").PARTS
    assert {path.stem for path in BENCHMARKS.glob("parts/*.py")} == set(listed)
    assert all(callable(module(f"parts.{name}").rows) for name in listed)
    assert all(callable(module(name).main) for name in ("gpu", "size"))
