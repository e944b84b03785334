"""Each fault ends in a clear error or a correct resume, and never in a wrong result or a lost model."""

import os
import pickle
import shutil
import signal
import subprocess

import pytest

from sedkit.io.archives import Archive, ArchiveWriter

RESULTS = "events.tsv", "model.safetensors"
# For each stage, a file that shows it to be under way.
UNDER_WAY = [
    "downloads/corpus.unfinished.0-*/out/audio/train/train_0020.wav",
    "data.unfinished.1-*/plan.json",
    "dump/*/train.unfinished.2-*/out/feats.1.ark",
    "exp/tiny.unfinished.3-*/checkpoint.safetensors",
    "exp/tiny.unfinished.4-*/out/dev/scores.1.ark",
    "exp/tiny.unfinished.5-*/plan.json",
]
# For a mount namespace of its own: SPARE_KB FOLDER COMMAND... What the command leaves there is kept.
SMALL_DISK = """
cp -a "$2" before && mount -t tmpfs -o size=$(($(du -sk "$2" | cut -f1) + $1))k none "$2" || exit 99
cp -a before/. "$2"; "${@:3}"; status=$?
cp -a "$2" after; umount "$2"; rm -r before "$2"; mv after "$2"; exit $status
"""


def test_kill_9_in_every_stage_then_two_runs_at_once_with_another_nj(
    tiny, tmp_path, is_undisturbed, wait_until
):
    said = ""
    for stage, sign in enumerate(UNDER_WAY):
        words = "--nj", 1, "--stage", stage, "--stop-stage", stage
        killed = tiny(tmp_path, *words, wait=False)
        wait_until(lambda: killed.poll() is not None or any(tmp_path.glob(sign)))  # noqa: B023
        os.killpg(killed.pid, signal.SIGKILL)
        said += killed.communicate()[1]
        assert killed.returncode == -signal.SIGKILL and any(tmp_path.glob(sign)), said
        runs = [tiny(tmp_path, *words, wait=False) for _ in range(2)]
        said += "".join(run.communicate()[1] for run in runs)
        assert [run.returncode for run in runs] == [0, 0], said
    assert "waiting for another run" in said
    assert said.count("resuming at step") == said.count("kept the model") == 1
    assert is_undisturbed(tmp_path, *RESULTS, "*.ark")
    assert not [path for left in ("*.unfinished.*", "*.old*", "*.partial") for path in tmp_path.rglob(left)]


@pytest.mark.parametrize(
    ("folder", "spare_kb", "words", "unwritten"),
    [
        ("dump", 500, "--stage 2 --force true", ".ark"),
        ("exp", 200, "--stage 3 --set training.steps=6", "checkpoint.safetensors"),
    ],
)
def test_a_full_disk(tiny, undisturbed, is_undisturbed, folder, spare_kb, words, unwritten):
    namespace = "unshare", "--user", "--map-root-user", "--mount"
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("a small disk needs Linux's user namespaces")
    under = *namespace, "bash", "-c", SMALL_DISK, "-", str(spare_kb), folder
    errors = tiny(undisturbed, *words.split(), "--nj", 1, under=under, status=2).stderr
    assert f"{unwritten}: No space left on device" in errors and "make room, and run again" in errors
    assert is_undisturbed(undisturbed, *RESULTS, "*.ark")
    assert "is up to date" in tiny(undisturbed, "--stage", 5).stderr


def deleted(ark):
    ark.unlink()


def cut_off(ark):
    os.truncate(ark, ark.stat().st_size - 4)


def rewritten(ark):
    """All clips are equally long, so the file keeps its size, and the scp still points at whole matrices."""
    size, matrices = ark.stat().st_size, dict(Archive(next(ark.parent.glob("*s.scp"))))
    with ArchiveWriter(ark) as writer:
        for key, matrix in zip(matrices, reversed(matrices.values()), strict=True):
            writer.write(key, matrix)
    assert ark.stat().st_size == size


@pytest.mark.parametrize("damage", [deleted, cut_off, rewritten])
def test_a_damaged_shard_is_named_and_made_again_without_training(tiny, undisturbed, is_undisturbed, damage):
    damage(ark := next(undisturbed.glob("dump/*/dev/feats.1.ark")))
    errors = tiny(undisturbed, "--stage", 4, status=2).stderr
    assert str(ark) in errors and "--stage 2" in errors
    assert "exp/tiny is up to date" in tiny(undisturbed, "--stage", 2, "--stop-stage", 3).stderr
    assert is_undisturbed(undisturbed, *RESULTS, "*.ark")


def test_damaged_scores_are_not_scored(tiny, undisturbed):
    ark = undisturbed / "exp/tiny/eval/scores.1.ark"
    whole = ark.read_bytes()
    rewritten(ark)
    errors = tiny(undisturbed, "--stage", 5, status=2).stderr
    ark.write_bytes(whole)
    assert f"{ark} was changed" in errors and "--stage 4" in errors


def test_a_shard_spoilt_while_its_stage_runs_is_not_kept(tiny, undisturbed, is_undisturbed, tmp_path):
    runner = tmp_path / "spoil"
    runner.write_text('#!/usr/bin/env bash\nrun_local.sh "$@"\nprintf x 1<>"${@: -2:1}/out/feats.1.ark"\n')
    runner.chmod(0o755)
    deleted(next(undisturbed.glob("dump/*/dev/feats.1.ark")))
    words = "--stage", 2, "--stop-stage", 2
    errors = tiny(undisturbed, *words, env={"SEDKIT_RUNNER": str(runner)}, status=2).stderr
    assert "'dev_0000'" in errors and "the scp is stale" in errors
    tiny(undisturbed, *words)
    assert is_undisturbed(undisturbed, "*.ark")


class Payload:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_a_nan_loss_and_a_pickled_checkpoint_cost_no_model(tiny, undisturbed, is_undisturbed):
    words = "--stage", 3, "--set", "training.learning_rate=1e30"
    before = set(undisturbed.glob("exp/*.unfinished.*"))
    assert "lower training.learning_rate" in tiny(undisturbed, *words, status=2).stderr
    (work,) = set(undisturbed.glob("exp/*.unfinished.*")) - before
    (checkpoint := work / "checkpoint.safetensors").write_bytes(pickle.dumps(Payload()))
    assert f"error: {checkpoint}: " in tiny(undisturbed, *words, status=2).stderr
    assert not (undisturbed / "unpickled").exists() and is_undisturbed(undisturbed, *RESULTS)
