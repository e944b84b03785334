"""Stage 5 over hand-made outputs of stage 4, so that each kind of recipe is covered without training."""

import base64
import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
import soundfile
from pydantic import TypeAdapter

from sedkit.core.clips import Clip, Segment
from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.settings.experiment import Settings
from sedkit.core.vocabulary import Vocabulary
from sedkit.io.archives import ArchiveWriter, write_scp
from sedkit.io.data_dir import DataDir, read_data_dir, write_data_dir
from sedkit.io.event_tables import format_events
from sedkit.io.files import write_json, write_text
from sedkit.io.kaldi_tables import escaped
from sedkit.io.tag_scores import format_tag_scores
from sedkit.io.transcripts import format_trn
from sedkit.recipe.jobs.score import score
from sedkit.recipe.plan import Plan
from sedkit.recipe.score_clips import TYPICAL, WORST
from sedkit.scoring.official import is_quick

GRID = FrameGrid(16000, 1600)
MARKUP = "</title></script><img src=x onerror=alert(1)>&amp;"
FILE = "<b onclick='x'>\"&.wav"
HISTORY = [
    {"step": step, "train_loss": 1 / step, "loss": float("nan"), "learning_rate": 0.1} for step in (1, 2)
]


def write_tone(path, seconds, onset, offset, rate=16000):
    time = np.arange(round(seconds * rate)) / rate
    noise = np.random.default_rng(0).normal(0, 1e-3, len(time))
    soundfile.write(
        path, noise + 0.3 * np.sin(2 * np.pi * 1000 * time) * (onset <= time) * (time < offset), rate
    )
    return str(path)


def decoded(folder, clips, detected, classes, output="activity", endings=(":on", ":off"), **data):
    """The plan of a stage 5 whose model found `detected` in every clip."""
    vocabulary, target = Vocabulary(tuple(classes), endings), folder / "exp"
    for name in ("train", "eval"):
        write_data_dir(folder / "data" / name, DataDir(clips, classes))
    names, entries, tags = read_data_dir(folder / "data/eval").names(), {}, []
    with ArchiveWriter(ark := target / "eval/scores.ark") as writer:
        for clip in clips:
            values = 0.1 + 0.8 * vocabulary.activity(detected, GRID.frames_in(clip.duration), GRID)
            tags.append(values.max(axis=0))
            if output == "tokens":
                values = np.column_stack([1 - values.max(axis=1), values.repeat(len(endings), axis=1)])
            entries[clip.id] = ark, writer.write(clip.id, values)
    write_scp(ark.with_suffix(".scp"), entries)
    said = Labels.from_events(detected).sequence if len(endings) > 1 else [it.label for it in detected]
    write_text(target / "eval/events.tsv", format_events(dict.fromkeys(names.values(), detected)))
    write_text(target / "eval/hyp.trn", format_trn(dict.fromkeys(names, tuple(map(escaped, said)))))
    write_text(target / "eval/tags.tsv", format_tag_scores([names[it.id] for it in clips], classes, tags))
    about = {"tuned": False, "grid": asdict(GRID), "vocabulary": asdict(vocabulary)}
    write_json(target / "decoding.json", about | {"decoder": {"method": "double"}})
    write_json(target / "training.json", {"kept_step": 2, "history": HISTORY})
    settings = TypeAdapter(Settings).validate_python(
        {"data": {"dev": None, **data}, "network": {"output": output}}
    )
    return Plan(settings, folder, folder, folder, target, folder / "work", 1, 0)


def page_of(plan):
    score(plan)
    return (plan.out / "eval/report.html").read_text(encoding="utf-8")


def sections(page):
    return re.findall(r"<h2>(.*?)</h2>", page)


def loud_span(page):
    """When the first clip's audio is loud."""
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(re.search(r'data-audio="(.*?)"', page)[1])))
    return (np.flatnonzero(np.abs(samples) > 0.3)[[0, -1]] / rate).tolist()


@pytest.fixture
def clip(tmp_path):
    labels = Labels.from_events([Event(1.5, 2.0, MARKUP), Event(0.2, 0.6, "Cat")])
    return Clip("a", write_tone(tmp_path / FILE, 3, 1.5, 2.0), labels, duration=3.0)


@pytest.fixture
def plan(tmp_path, clip):
    return decoded(tmp_path, [clip], [Event(1.5, 2.0, MARKUP), Event(2.4, 2.8, "Cat")], [MARKUP, "Cat"])


def test_timed_labels_get_every_report_and_the_same_bytes_each_time_without_torch(plan):
    assert sections(page_of(plan)) == [
        "Scores",
        "Errors",
        "Worst clips",
        "Curves",
        "Temporal structure",
        "Training",
    ]
    first = {path.name: path.read_bytes() for path in (plan.out / "eval").iterdir()}
    figures = json.loads(first["score.json"])
    assert figures["alignment"]["reference"]["miss"] == figures["event"]["del"] == 1
    assert {"psds1", "psds2", "structure", "intervals", "whole_clip"} <= figures.keys()
    digest = figures["reference_file"]["sha256"][:12].encode()
    assert all(digest in first[name] for name in first if name.endswith((".txt", ".html")))

    plan.write()
    job = "import sys; from sedkit.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    shutil.rmtree(plan.out)
    modules = subprocess.check_output([sys.executable, "-c", job, "job", "score", plan.work], text=True)
    assert "torch" not in modules.split()
    assert {path.name: path.read_bytes() for path in (plan.out / "eval").iterdir()} == first


def test_in_a_browser_names_stay_text_and_a_click_plays_its_event(plan):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    score(plan)
    with playwright.sync_playwright() as driver:
        tab, faults, requests = driver.chromium.launch(executable_path=browser).new_page(), [], []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        tab.on("request", lambda request: requests.append(request.url))
        tab.add_init_script("""
            const start = AudioBufferSourceNode.prototype.start;
            AudioBufferSourceNode.prototype.start = function (when, from, length) {
              const loud = this.buffer.getChannelData(0).findIndex((value) => Math.abs(value) > 0.3);
              window.played = [from, length, loud / this.buffer.sampleRate];
              start.call(this, when, from, length);
            };""")
        tab.goto(address := (plan.out / "eval/report.html").as_uri())
        assert tab.locator("figcaption b").inner_text() == FILE
        assert tab.locator("img, [onclick]").count() == 0

        def played(action):
            tab.evaluate("window.played = null")
            action()
            while not (span := tab.evaluate("window.played")) and not faults:
                tab.wait_for_timeout(20)
            return span

        assert played(tab.locator("[data-from='1.5']").first.click) == pytest.approx(
            [1.5, 0.5, 1.5], abs=0.01
        )
        assert played(tab.locator("figure image").click)[:2] == pytest.approx([1.5, 1.5], abs=0.01)
        assert played(lambda: tab.locator("[data-from='2.4']").press("Enter"))[:2] == pytest.approx(
            [2.4, 0.4]
        )

        table = tab.locator("table").first
        for first in MARKUP, "Cat":
            table.get_by_text("F1", exact=True).click()
            assert table.locator("td").first.inner_text() == first
    assert not faults and [url for url in requests if not url.startswith("data:")] == [address]


@pytest.mark.parametrize(
    ("labels", "output", "shows"),
    [
        (Labels.from_tags(["A"]), "activity", "not tagged, scores 0.90"),
        (Labels.from_counts({"A": 2}), "tagger", "tagged, scores 0.10"),
        (Labels.from_tags([]), "activity", "Tags: none"),
        (Labels.from_events([]), "monophonic", "1 false alarm"),
        (Labels.from_events([Event(1, 9, "A")]), "tokens", "on at 1.55 s"),
        (Labels.from_sequence(["A:on", "A:off"]), "tokens", "HYP:  B:on B:off"),
        (Labels(), "activity", "Busiest clips"),
    ],
)
def test_every_level_of_labels_and_kind_of_output_gets_a_page(tmp_path, clip, labels, output, shows):
    page = page_of(decoded(tmp_path, [replace(clip, labels=labels)], [Event(1.5, 2.0, "B")], "AB", output))
    assert shows in page and "data-audio" in page and "nan" not in re.sub(r'"[^" ]{99,}"', "", page)


@pytest.mark.parametrize("output", ["tokens", "activity"])
def test_speech_shows_its_tokens_on_one_lane(tmp_path, clip, output):
    clips = [replace(clip, labels=Labels.from_sequence(["AH", "T"]), speaker="ann")]
    page = page_of(decoded(tmp_path, clips, [Event(1.5, 1.6, "T")], ["AH", "T"], output, ("",)))
    assert "T at 1.55 s" in page and "HYP:  ** T" in page and "<td>ann</td>" in page
    assert "Temporal structure" not in sections(page)


@pytest.mark.parametrize("is_piped", [False, True])
def test_a_long_segment_is_shown_where_its_errors_are(tmp_path, is_piped):
    audio = write_tone(tmp_path / "long.wav", 200, 150.5, 151.5, 8000)
    labels = Labels.from_events([Event(1, 2, "A"), Event(50.5, 51.5, "A")])
    clip = Clip(
        "a", f"cat '{audio}' |" if is_piped else audio, labels, Segment("rec", 100, 200), duration=100.0
    )
    page = page_of(decoded(tmp_path, [clip], [Event(1, 2, "A")], "A", allow_commands=True))
    assert 'data-from="1.5" data-to="2.5"' in page
    assert loud_span(page) == pytest.approx([1.5, 2.5], abs=0.01)


def test_audio_that_is_gone_or_behind_a_command_not_allowed_costs_only_the_sound(tmp_path, clip, caplog):
    sources = str(tmp_path / "gone.wav"), f"touch '{tmp_path}/ran' |"
    clips = [
        replace(clip, id=name, audio=audio, speaker=2 * name)
        for name, audio in zip("ab", sources, strict=True)
    ]
    page = page_of(decoded(tmp_path, clips, [], [MARKUP, "Cat"]))
    assert page.count("Its audio could not be read") == 2 and "gone.wav" in caplog.text
    assert "by site and kind" in page and not (tmp_path / "ran").exists()


def test_hundreds_of_long_names_and_crowds_of_events_leave_the_page_small(tmp_path):
    rng, classes = np.random.default_rng(0), [f"{number} {'<&>' * 40}" for number in range(527)]
    soundfile.write(audio := tmp_path / "noise.wav", rng.uniform(-1, 1, 48000 * 21), 48000)

    def crowd():
        onsets = rng.uniform(0, 20, 1200).round(2)
        return [
            Event(onset, onset + 0.02, classes[n if n < 527 else n % 8]) for n, onset in enumerate(onsets)
        ]

    clip = Clip("a", str(audio), Labels.from_events(crowd()), duration=21.0)
    page = page_of(decoded(tmp_path, [clip], crowd(), classes)).encode()
    figure = page[page.index(b"<figure") : page.index(b"</figure>")]
    assert len(page) + (WORST + TYPICAL - 1) * len(figure) < 12e6


def test_sed_eval_is_not_run_where_it_would_take_minutes():
    crowd = [Event(start, start + 1, "A") for start in range(10_000)]
    assert not is_quick({"a": crowd}, {"a": crowd}, 1.0)
    assert is_quick(*[dict.fromkeys(map(str, range(10_000)), crowd[:3])] * 2, 1.0)


@pytest.mark.parametrize("output", ["activity", "tokens"])
def test_only_a_token_model_has_the_tokens_of_a_crowded_clip_aligned(tmp_path, clip, monkeypatch, output):
    monkeypatch.setattr("sedkit.recipe.scored_set.MOST_TOKENS", 3)
    events = [Event(0.5, 1.0, "A"), Event(1.5, 2.0, "B")]
    plan = decoded(tmp_path, [replace(clip, labels=Labels.from_events(events))], events, "AB", output)
    assert "Worst clips" not in page_of(plan)
    found, out = json.loads((plan.out / "eval/score.json").read_bytes()), plan.out / "eval"
    assert found["event"]["macro_f1"] == 1 and ("error_rate" in found) == (output == "tokens")
    assert ("too many tokens" in (out / "tokens.txt").read_text()) == (output == "activity")
    assert "A:on A:off B:on B:off" in (out / "ref.trn").read_text()
