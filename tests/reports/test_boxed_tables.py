import hashlib

from sedkit.reports.boxes import boxed_table
from sedkit.reports.header import report_header


def test_columns_line_up_on_a_terminal():
    assert boxed_table("Title", ["a", "bb"], [["犬", 1]], [["Sum", 22]]).splitlines() == [
        ",----------.",
        "|  Title   |",
        "|----------|",
        "| a   | bb |",
        "|-----+----|",
        "| 犬  |  1 |",
        "|=====+====|",
        "| Sum | 22 |",
        "`----------'",
    ]


def test_a_long_title_widens_the_box():
    assert {len(line) for line in boxed_table("T" * 30, ["a", "b"], [], []).splitlines()} == {34}


def test_the_header_never_rounds_coverage_up_to_all(tmp_path):
    (tmp_path / "ref").write_bytes(b"abc")
    header = report_header(tmp_path / "ref", 9999, 10000, {"collar": 0.2})
    assert hashlib.sha256(b"abc").hexdigest()[:12] in header
    assert "9999 of 10000 clips (99.9%)" in header
    assert "collar 0.2" in header
