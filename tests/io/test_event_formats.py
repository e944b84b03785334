import csv
import io
import json
import shutil
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from praatio.textgrid import openTextgrid

from sedkit.core.events import Event
from sedkit.io.clip_names import match_names
from sedkit.io.event_formats import FORMATS, Recording
from sedkit.io.label_tables import read_labels

GARDEN = Recording(
    "my garden.wav",
    "/audio/my garden.wav",
    10.25,
    44100,
    [Event(0.5, 2.0, "Dog", 0.875), Event(1.0, 3.0, "Dog", 0.5), Event(2.5, 4.0, "Car alarm", 0.25)],
)
QUIET = Recording("quiet.flac", "/audio/quiet.flac", 5.0, 8000, [])
STREET = Recording("street.wav", "/audio/street.wav", 3.0, 16000, [Event(1.0, 1.5, "Dog", 1.0)])


def written(form, *recordings):
    stream = io.StringIO()
    FORMATS[form].write(stream, iter(recordings))
    return stream.getvalue()


texts = st.one_of(
    st.text("ab1.-=+@'\"#,;%{}()<>!\\* é犬", min_size=1, max_size=6).map(str.strip).filter(bool),
    st.sampled_from(["NA", "nocall", "none", "label", "name", "start", "x.wav", "<ALT>", "item [1]", "1.5"]),
)
events = st.builds(
    lambda start, length, label: Event(start / 1000, (start + length) / 1000, label, 0.25),
    st.sampled_from([0, 1, 1000, 1001, 86_400_123]),
    st.sampled_from([0, 1, 999, 1000, 2500]),
    texts,
)
names = texts.filter(lambda name: name[0] != "." and "\\" not in name).map("{}.wav".format)


@pytest.mark.parametrize("form", FORMATS)
@given(st.dictionaries(names, st.lists(events, max_size=4), min_size=1, max_size=3))
@example({"a.wav": [Event(1, 2, "Dog", 0.25)] * 2 + [Event(1, 1, "Dog", 0.25)] * 2, "a.flac": []})
@example({"a.wav": [Event(0, 0, "NA", 0.25)]})
def test_what_is_written_reads_back(tmp_path_factory, form, clips):
    folder, suffix = tmp_path_factory.mktemp(form), FORMATS[form].suffix
    recordings = [Recording(name, f"/audio/{name}", 86_403.1234567, 8000, it) for name, it in clips.items()]
    if FORMATS[form].holds_many:
        (path := folder / f"all{suffix}").write_text(written(form, *recordings), encoding="utf-8")
    else:
        for recording in recordings:
            (folder / f"{recording.name}{suffix}").write_text(written(form, recording), encoding="utf-8")
        path = folder
    labels = read_labels(path)
    known = match_names(path, dict.fromkeys(labels, 0), clips, "the input")
    confidence = 1.0 if form in ("audacity", "textgrid") else 0.25
    assert {known[name]: list(clip.events) for name, clip in labels.items()} == {
        name: sorted(event._replace(confidence=confidence) for event in it) for name, it in clips.items()
    }


@pytest.mark.parametrize("form", ["tsv", "raven", "audacity"])
@pytest.mark.parametrize("text", ["=1+1", "-2", "+x", "@a", '"=1"', "a\t=1", "a\n=1"])
def test_formulas_stay_text_in_a_spreadsheet(form, text):
    table = written(form, Recording(f"{text}.wav", "/audio/a.wav", 2.0, 8000, [Event(0, 1, text)]))
    cells = [cell for row in csv.reader(io.StringIO(table), "excel-tab") for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert any(text[-1] in cell for cell in cells)


@pytest.mark.parametrize("form", [name for name, entry in FORMATS.items() if entry.holds_many])
def test_a_recording_is_written_before_the_next_is_asked_for(form):
    stream, seen = io.StringIO(), []

    def recordings():
        yield STREET
        seen.append(stream.getvalue())
        yield QUIET

    FORMATS[form].write(stream, recordings())
    assert "Dog" in seen[0]


def test_tsv_and_json_are_as_documented():
    assert written("tsv", STREET, QUIET) == (
        "filename\tonset\toffset\tevent_label\tconfidence\n"
        "street.wav\t1.000\t1.500\tDog\t1.0000\nquiet.flac\t\t\t\t\n"
    )
    assert json.loads(written("json", STREET, QUIET)) == {
        "street.wav": [{"onset": 1.0, "offset": 1.5, "label": "Dog", "confidence": 1.0}],
        "quiet.flac": [],
    }
    assert json.loads(written("json")) == {}


def test_ravens_times_run_on_across_files():
    rows = list(csv.DictReader(io.StringIO(written("raven", GARDEN, QUIET, STREET)), dialect="excel-tab"))
    assert [row["Selection"] for row in rows] == list("12345")
    numbers = "Begin Time (s)", "End Time (s)", "File Offset (s)", "High Freq (Hz)"
    assert [[float(row[key]) for key in numbers] for row in rows[2:]] == [
        [2.5, 4.0, 2.5, 22050],
        [10.25, 10.25, 0, 4000],
        [16.25, 16.75, 1.0, 8000],
    ]
    assert (rows[-1]["Begin File"], rows[-1]["Begin Path"]) == ("street.wav", "/audio/street.wav")


def test_a_textgrids_tiers_cover_the_recording_and_keep_overlaps(tmp_path):
    (tmp_path / "a.TextGrid").write_text(written("textgrid", GARDEN))
    grid = openTextgrid(tmp_path / "a.TextGrid", includeEmptyIntervals=True)
    assert {tier.name: list(map(tuple, tier.entries)) for tier in grid.tiers} == {
        "Car alarm": [(0, 2.5, ""), (2.5, 4, "Car alarm"), (4, 10.25, "")],
        "Dog": [(0, 0.5, ""), (0.5, 2, "Dog"), (2, 10.25, "")],
        "Dog (2)": [(0, 1, ""), (1, 3, "Dog"), (3, 10.25, "")],
    }


@pytest.mark.skipif(not shutil.which("sctk"), reason="NIST's sctk is not installed")
def test_sclite_scores_a_ctm_whose_names_have_spaces(tmp_path):
    (tmp_path / "hyp.ctm").write_text(written("ctm", GARDEN, STREET))
    (tmp_path / "ref.stm").write_text("my%20garden 1 a 0 10 Dog Dog Car%20alarm\nstreet 1 a 0 3 Dog\n")
    command = "sctk sclite -r ref.stm stm -h hyp.ctm ctm -o rsum stdout"
    report = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    total = next(line for line in report.splitlines() if "Sum " in line)
    assert total.replace("|", " ").split()[1:8] == ["2", "4", "4", "0", "0", "0", "0"]
