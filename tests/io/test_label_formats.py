import json
import tracemalloc

import pytest
from praatio.textgrid import openTextgrid

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.io.label_tables import read_labels

EVENTS = Labels.from_events([Event(0.5, 1.25, "Dog"), Event(2, 3, "Car alarm")])
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n1\n"IntervalTier"\n"calls"\n'
    '0\n3\n4\n0\n0.5\n""\n0.5\n1.25\n"Dog"\n1.25\n2\n" "\n2\n3\n"Car alarm"\n'
)


def raven(headings, *rows):
    """A row is its selection, view, begin and end, then a cell for each of `headings`."""
    lines = [
        f"{n}\t{view} 1\t1\t{a}\t{b}\t0\t900\t" + "\t".join(map(str, rest)) for n, view, a, b, *rest in rows
    ]
    return "\n".join([f"{RAVEN}\t{headings}", *lines, ""])


def selections(headings, first="Dog", second="Car alarm"):
    return raven(headings, (1, "Spectrogram", 0.5, 1.25, first), (2, "Spectrogram", 2, 3, second))


def eaf(texts=("Dog", "Car alarm"), header="", more="", times=(500, 1250, 2000, 3000)):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{time}"/>' for n, time in enumerate(times))
    marks = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{2 * n}" '
        f'TIME_SLOT_REF2="t{2 * n + 1}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>'
        "</ANNOTATION>\n"
        for n, text in enumerate(texts)
    )
    return (
        f"<ANNOTATION_DOCUMENT>\n<HEADER>{header}</HEADER>\n<TIME_ORDER>{slots}</TIME_ORDER>\n"
        f'<TIER TIER_ID="Owl">\n{marks}</TIER>\n{more}</ANNOTATION_DOCUMENT>\n'
    )


CHILD_TIER = '<TIER TIER_ID="species" PARENT_REF="Owl">{}</TIER>'.format(
    "".join(
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_REF="a{n}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
        "</REF_ANNOTATION></ANNOTATION>"
        for n, text in enumerate(["Dog", "Car alarm"])
    )
)
ONE_RECORDING = [
    ("a.txt", "0.500000\t1.250000\tDog\n2.000000\t3.000000\tCar alarm\n"),
    ("a.txt", "0,5\t1,25\tDog\r\n\\\t-1,0\t900,5\r\n2\t3\tCar alarm\r\n\\\t1,0\t2,0"),
    ("a.txt", '0.5 1.25 Dog\n2 3 "Car alarm"\n'),
    ("a.csv", "Start (s),End (s),Species,Notes\n0.5,1.25,Dog,loud\n2,3,Car alarm,\n"),
    ("a.csv", "name,start_seconds,stop_seconds\nDog,0.5,1.25\nCar alarm,2,3\n"),
    ("a.csv", "Nr;Start;Duration;Label\n1;0,5;0,75;Dog\n2;2;1;Car alarm\n"),
    ("a.Table.1.selections.txt", selections("Species")),
    ("a.selections.txt", selections("Who")),
    ("a.txt", selections("ID")),
    ("a.txt", selections("Species\tAnnotation", "\tDog", "\tCar alarm")),
    ("a.txt", selections("Species\tConfidence\tNotes", 'Dog\tsure\t"woof" twice', 'Car alarm\tlow\t"')),
    ("a.csv", selections("Species").replace("\t", ",").replace(" (s)", "..s.").replace(" T", ".T")),
    (
        "a.txt",
        raven(
            "Annotation",
            *[(1, view, 0.5, 1.25, "Dog") for view in ("Waveform", "Spectrogram")],
            *[(2, view, 2, 3, "Car alarm") for view in ("Waveform", "Spectrogram")],
        ),
    ),
    ("a.TextGrid", TEXTGRID),
    ("a.TextGrid", TEXTGRID.rstrip()),
    ("a.TextGrid", TEXTGRID.replace("\n0.5\n", "\n\n5e-01 ! a comment with 7\n").replace("r a", "r\na")),
    ("a.eaf", eaf()),
    ("a.eaf", eaf(["", ""], more=CHILD_TIER)),
    ("a.ctm", ";; a comment\na A 0.5 0.75 Dog\na A 2 1 Car%20alarm 1.0\n"),
    ("a.json", json.dumps({"a": [dict(zip(Event._fields, it[:3], strict=False)) for it in EVENTS.events]})),
]


@pytest.fixture
def read(tmp_path):
    def read_file(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_labels(tmp_path / name)

    return read_file


@pytest.mark.parametrize(("name", "text"), ONE_RECORDING)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_recordings_events_in_every_format(read, name, text, encoding):
    assert read(name, text, encoding) == {"a": EVENTS}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", ""),
        ("a.Table.1.selections.txt", RAVEN),
        ("a.Table.1.selections.txt", f"{RAVEN}\tBegin File\tSpecies\n"),
        ("a.BirdNET.selection.table.txt", raven("Common Name", (1, "Spectrogram", 0, 3, "nocall"))),
        ("a.csv", "start,end,label\n"),
        ("a.TextGrid", TEXTGRID.replace("Dog", "").replace("Car alarm", "")),
        ("a.eaf", eaf([])),
    ],
)
def test_a_file_with_no_events_is_a_negative(read, name, text):
    assert read(name, text) == {"a": Labels.from_events([])}


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("a.txt", "0.5\t1.25\t\n2\t3\t\n", "event"),
        ("a.txt", selections("Annotation", "", ""), "event"),
        ("a.csv", "start,end\n0.5,1.25\n2,3\n", "event"),
        ("a.eaf", eaf(["", ""]), "Owl"),
        ("a.txt", "0.5\t1.25\t7\n2\t3\t7\n", "7"),
        ("a.txt", '0.5\t1.25\t"hoo" call\n2\t3\t"hoo" call\n', '"hoo" call'),
    ],
)
def test_marks_with_no_text_or_an_odd_one(read, caplog, name, text, label):
    assert read(name, text)["a"].events == (Event(0.5, 1.25, label), Event(2, 3, label))
    assert ("no event has a label" in caplog.text) == (label == "event")


def test_a_raven_table_that_spans_files(read):
    text = raven(
        "Begin File\tEnd File\tFile Offset (s)\tSpecies",
        (1, "Spectrogram", 59, 61.5, "a.wav", "b.wav", 59, "Owl"),
        (2, "Spectrogram", 62, 63.1, "b.wav", "b.wav", 2, "Dog"),
    )
    assert {name: clip.events for name, clip in read("night.txt", text).items()} == {
        "a.wav": (Event(59, 60, "Owl"),),
        "b.wav": (Event(0, 1.5, "Owl"), Event(2, 3.1, "Dog")),
    }


def test_raven_times_that_start_again_need_no_file_offset(read):
    rows = [
        (time, "Spectrogram", time, time + 1, name, "Owl") for name, time in [("a", 1), ("a", 5), ("b", 3)]
    ]
    assert read("night.txt", raven("Begin File\tSpecies", *rows))["b"].events == (Event(3, 4, "Owl"),)


def test_elan_names_its_audio_and_may_start_inside_it(read):
    media = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/v/film.mp4" MIME_TYPE="video/mp4"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/v/my%20garden.wav" '
        'MIME_TYPE="audio/x-wav" TIME_ORIGIN="500"/>'
    )
    assert read("a.eaf", eaf(header=media, times=(0, 750, 1500, 2500))) == {"my garden.wav": EVENTS}


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
SPANNING = (1, "Spectrogram", 1, 2, "a.wav", "Owl"), (2, "Spectrogram", 61, 62, "b.wav", "Owl")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0.5\t1.25\tDog\n2\t3\t\n", ":2: the event has times but no label"),
        ("a.txt", "0.5\t1\tDog\n2\t3\tDog\n4\t0:05\tDog\n", ":3: offset '0:05' is not a plain number"),
        ("a.csv", "2.5,0.1,Dog\n", ":1: .* before the onset 2.5; if that column holds lengths"),
        ("a.txt", "0.5\tDog\n", ":1: cannot tell what the columns hold"),
        ("a.csv", "take,start,end,label\nb,0,1,Dog\n", ":1: if 'take' names the recordings"),
        ("a.txt", selections("Species", "Dog", ""), ":3: the event has times but no label"),
        ("a.txt", selections("Who\tHow", "Dog\tloud", "Cat\tsoft"), ":1: cannot tell which column.*Who, How"),
        ("a.txt", raven("Begin File\tSpecies", *SPANNING), ":1: .*File Offset"),
        ("a.TextGrid", TEXTGRID.partition("2\n3\n")[0], ":21: .*cut off"),
        ("a.TextGrid", TEXTGRID[:-3], ":24: expected a text in quotation marks"),
        ("a.TextGrid", TEXTGRID.replace("\n4\n", "\n3\n"), ":22: the TextGrid goes on"),
        ("a.TextGrid", TEXTGRID.replace("\n4\n", "\n4e15\n"), ":24: .*cut off"),
        ("a.TextGrid", TEXTGRID.replace("1.25", "1,25"), ":17: expected a number"),
        ("a.TextGrid", TEXTGRID.replace("0.5", "-0.5"), ":16: the onset -0.5 is negative"),
        ("a.TextGrid", TEXTGRID.replace("TextGrid", "PitchTier"), ":2: this is not a TextGrid"),
        ("a.eaf", eaf()[:-30], ":7: this is not well-formed XML"),
        ("a.eaf", eaf(["Dog", ""]), ": the annotation at 2 s in tier 'Owl' has no text"),
        ("a.eaf", eaf(times=(0, 1)), ": an annotation of tier 'Owl' has no times"),
        (
            "a.eaf",
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]>' + eaf(["&e9;"]),
            ": this XML declares entities",
        ),
        (
            "a.eaf",
            '<!DOCTYPE a [<!ENTITY e SYSTEM "own.txt">]>' + eaf(["&e;"]),
            ": this XML declares entities",
        ),
        ("a.ctm", "a 1 0 1 Car alarm\n", ":1: 'alarm' is no confidence"),
        ("a.json", '{"a": [],\n"b": [}', ":2: this is not valid JSON"),
        ("a.json", '{"a": [], "a": []}', ": the key 'a' is given twice"),
        ("a.json", '{"a": [{"onset": 1}]}', ": event 1 of 'a'"),
        ("a.json", "[" * 100_000, ": expected each file's name"),
        ("a.STM", "a 1 s 0 2 Dog\n", ": an stm file gives no word its time"),
        ("a.xlsx", "PK", ": .*save the sheet as CSV"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_the_place_and_cause(read, name, text, message):
    with pytest.raises(InputError, match=name + message):
        read(name, text)


def test_one_long_row_above_many_short_ones_is_refused_in_little_memory(read):
    tracemalloc.start()
    with pytest.raises(InputError, match=":1: this row has 20001 cells"):
        read("a.csv", "a.wav" + ",x" * 20_000 + "\n" + "b.wav\n" * 20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(
    ("file", "name", "count", "first"),
    [
        ("Recording_1_Segment_01.Table.1.selections.txt", "Recording_1_Segment_01", 0, None),
        (
            "Recording_1_Segment_02.Table.1.selections.txt",
            "Recording_1_Segment_02",
            6,
            Event(154.387792767, 154.911598217, "EATO"),
        ),
        ("audacity_spectral.txt", "audacity_spectral", 18, Event(0.101385, 0.36752, "SP")),
        ("audacity_plain.txt", "audacity_plain", 77, Event(0, 0.35, "SIL")),
    ],
)
def test_real_raven_tables_and_audacity_tracks(real_data, file, name, count, first):
    events = read_labels(real_data / "annotations" / file)[name].events
    assert (len(events), min(events, default=None)) == (count, first)


def test_real_textgrids_agree_with_praatio(real_data, caplog):
    paths = sorted(real_data.glob("annotations/*.TextGrid"))
    for path in paths:
        entries = [entry for tier in openTextgrid(path, False).tiers for entry in tier.entries]
        expected = Labels.from_events(Event(entry[0], entry[-2], entry[-1]) for entry in entries)
        assert read_labels(path) == {path.stem: expected}
    assert len(paths) == 3 and "every tier are read as classes: phone, word, pitch" in caplog.text


def test_the_real_elan_file(real_data, caplog):
    events = read_labels(real_data / "annotations/sample_3.0.eaf")["r03_v20_s5.wav"].events
    assert len(events) == 399 + 1197 + 1197  # the three aligned tiers, as pympi counts them
    assert "give no events: words-timesub, words-symsub, words-pos" in caplog.text
