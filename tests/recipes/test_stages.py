"""A miniature of egs/synth through the real driver. The tests build on one finished run."""

import json
import shutil

import kaldiio
import pytest

import sedkit as package
from sedkit.io.event_tables import format_events


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("run") / "a JOB $x"


@pytest.fixture(scope="module")
def run(tiny, work):
    def call(*words, **options):
        return tiny(work, *words, **options)

    call.first = call("--nj", 2)
    return call


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_ends_with_its_scores_and_the_next_command(run, work):
    score = json.loads((work / "exp/tiny/eval/score.json").read_text())
    assert f"{100 * score['event']['macro_f1']:.2f}" in run.first.stdout
    assert (
        f"| eval | 12/12 | {100 * score['event']['macro_f1']:.1f} |" in (work / "exp/RESULTS.md").read_text()
    )
    assert f"{100 * score['event']['micro_f1']:.2f} %" in (work / "exp/tiny/eval/sed_eval.txt").read_text()
    assert "step 60" in run.first.stderr and "sedkit detect" in run.first.stderr
    assert (work / "exp/tiny/curves.png").stat().st_size
    assert len(kaldiio.load_scp(str(work / "exp/tiny/eval/scores.scp"))["eval_0000"]) == 75


def test_the_model_file_and_the_commands_agree_with_the_recipe(run, work, sedkit):
    corpus, decoded = work / "downloads/corpus", work / "exp/tiny/eval/events.tsv"
    detector = package.load(work / "exp/tiny/model.safetensors", "cpu")
    events = format_events({path.name: detector.detect(path) for path in sorted(corpus.glob("audio/eval/*"))})
    assert [row.split("\t")[:4] for row in events.splitlines()] == [
        row.split("\t")[:4] for row in decoded.read_text().splitlines()
    ]
    scored = json.loads(sedkit("score", "events", corpus / "eval.tsv", decoded, "--json")[1])
    assert scored["event"] == json.loads(decoded.with_name("score.json").read_text())["event"]
    assert sedkit("check", work / "data")[0] == 0


def test_a_rerun_skips_everything(run, work):
    before = contents(work)
    again = run("--nj", 1)
    assert again.stderr.count("is up to date") == 8
    assert (again.stdout, contents(work)) == (run.first.stdout, before)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "--stage 3 --set features.bands=40",
            "features.bands was 64 and is now 40. Run from there with --stage 2",
        ),
        (
            "--stage 4 --set training.steps=9",
            "training.steps was 60 and is now 9. Run from there with --stage 3",
        ),
        ("--stage 5 --tag new", "it has not made"),
        ("--set download.trian=3", "did you mean 'train'?"),
        ("--set data.dev=deb", "did you mean 'dev'?"),
        ("--set training.select_by=frame_accuracy", "training.select_by is frame_accuracy, but"),
        ("--corpus nowhere", "does not exist"),
    ],
)
def test_a_run_that_cannot_go_on_says_why_and_damages_nothing(run, work, words, message):
    before = contents(work / "exp/tiny") | contents(work / "data")
    errors = run(*words.split(), status=2).stderr
    assert message in errors and errors.count("error:") == 1
    assert contents(work / "exp/tiny") | contents(work / "data") == before


def test_bad_audio_stops_stage_1_and_can_be_left_out(run, work):
    shutil.copytree(work / "downloads/corpus", work / "other")
    (work / "other/audio/eval/eval_0003.wav").write_bytes(b"RIFF")
    shutil.copy(work / "other/audio/dev/dev_0001.wav", work / "other/audio/train/train_0002.wav")
    before = contents(work / "data")
    errors = run("--corpus", "other", status=2).stderr
    assert "eval_0003.wav" in errors and "a leak: 'train_0002'" in errors
    assert contents(work / "data") == before
    run("--corpus", "other", "--workdir", "w", "--stop-stage", 1, "--set", "data.skip_bad_clips=true")
    assert [(work / "w/data" / name / "missing").read_text() for name in ("train", "eval")] == [
        "train_0002\n",
        "eval_0003\n",
    ]


def test_an_edited_table_is_noticed_and_kept(run, work):
    table = work / "data/dev/utt2spk"
    table.write_text("dev_0000 mine\n")
    assert f"{table} was changed" in run("--stage", 2, status=2).stderr
    assert run().stderr.count("is up to date") == 7
    assert (work / "data.old1/dev/utt2spk").read_text() == "dev_0000 mine\n"


def test_new_decoding_needs_no_training_and_new_training_keeps_the_old(run, work):
    assert "stage 3 (train): exp/tiny is up to date" in run("--set", "decoding.tune=false").stderr
    old = (work / "exp/tiny/model.safetensors").read_bytes()
    assert "tiny.old1" in run("--set", "training.steps=4", "--set", "data.dev=null").stderr
    assert (work / "exp/tiny.old1/model.safetensors").read_bytes() == old
    assert "tiny.old1/eval/scores.1.ark" in (work / "exp/tiny.old1/eval/scores.scp").read_text()
    assert "| tiny.old1 |" in (work / "exp/RESULTS.md").read_text()
