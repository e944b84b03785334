"""Stamps and publishing, on made-up steps."""

import json
import os
from itertools import count

import pytest

from sedkit.core.settings.experiment import Settings
from sedkit.io.config import all_keys
from sedkit.recipe import stamps
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import MODEL, TRAINED, publish
from sedkit.recipe.resuming import mark_finished, resume
from sedkit.recipe.steps import Run, Step, listing_digest, section


def planned(folder, nj=2):
    return Plan(Settings(), folder, folder, folder, folder / "target", folder / "work", nj, None)


def published(folder, stage, text="old", reads=None):
    plan = planned(folder)
    resume(plan)
    plan.declare({}, {})
    for name in (TRAINED, MODEL) if stage == 3 else ("set/a", "set/b"):
        (plan.out / name).parent.mkdir(exist_ok=True)
        (plan.out / name).write_text(text)
    step = Step(stage, plan.target, plan.settings, reads or {"text": text})
    publish(step, plan)
    return step


def edit_stamp(step, edit):
    path = stamps.stamp_path(step.target, step.stage)
    edit(stamp := json.loads(path.read_text()))
    path.write_text(json.dumps(stamp))


class Killed(BaseException):
    pass


@pytest.mark.parametrize("stage", [1, 2, 3, 4])
def test_a_kill_before_any_rename_leaves_no_mixture_up_to_date(tmp_path, monkeypatch, stage):
    def dying(function, moments):
        def call(*arguments):
            if next(moments) == 0:
                raise Killed
            return function(*arguments)

        return call

    for renames in count():
        folder = tmp_path / str(renames)
        old = published(folder, stage)
        try:
            with monkeypatch.context() as patch:
                moments = count(renames, -1)
                for name in ("rename", "replace"):
                    patch.setattr(os, name, dying(getattr(os, name), moments))
                published(folder, stage, "new")
            break
        except Killed:
            texts = {path.read_text() for path in old.target.rglob("[!.]*") if path.is_file()}
        assert old.changes() != [] or texts == {"old"}
        assert published(folder, stage, "new").changes() == []
        if stage == 3:
            assert "old" in {path.read_text() for path in folder.glob(f"*/{TRAINED}")}
    assert renames >= 3


@pytest.mark.parametrize(("stage", "is_redone"), [(1, False), (2, False), (3, False), (4, True), (5, True)])
def test_an_upgrade_redoes_decoding_and_scores_but_no_training(tmp_path, stage, is_redone):
    step = published(tmp_path, stage)
    edit_stamp(step, lambda stamp: [stamp.pop("version"), stamp.pop("revision")])
    assert step.changes() == ["another version of sedkit made it"] * is_redone


def test_features_that_are_now_computed_otherwise_are_redone(tmp_path, monkeypatch):
    step = published(tmp_path, 2)
    monkeypatch.setitem(stamps.REVISIONS, 2, stamps.REVISIONS[2] + 1)
    assert step.changes() and published(tmp_path, 2).changes() == []


@pytest.mark.parametrize(("given", "is_redone"), [({}, False), ({"training.seed": 5}, True)])
def test_a_setting_that_an_upgrade_adds_retrains_only_if_it_is_used(tmp_path, given, is_redone):
    step = published(tmp_path, 3, reads=section(Settings(), "training") | given)
    edit_stamp(step, lambda stamp: stamp["settings"].pop("training.seed"))
    assert bool(step.changes()) == is_redone


def test_every_setting_that_changes_a_result_is_in_some_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "of_data", lambda *_: {})
    run = Run(tmp_path, tmp_path, None, "tag", {"": Settings()})
    read = {key for stage in range(6) for step in run.steps(stage) for key in step.reads}
    free_form = {"download", "prepare", "fusion.members"}  # empty by default
    assert set(map(".".join, all_keys())) - read - free_form == {"data.allow_commands"}


def test_someone_elses_stamp_deletes_nothing_outside_its_folder(tmp_path):
    (mine := tmp_path / "mine").write_text("kept")
    for name in ("../mine", str(mine)):
        edit_stamp(published(tmp_path, 2), lambda stamp: stamp["outputs"].update({name: [0, 0, ""]}))  # noqa: B023
        published(tmp_path, 2, "new")
    assert mine.read_text() == "kept"


def test_a_finished_job_counts_only_while_its_plan_and_files_are_the_same(tmp_path):
    def after(fault, nj=2):
        resume(plan := planned(tmp_path))
        (plan.out / "1.ark").write_text("whole")
        mark_finished(plan, 1)
        (plan.out / "2.ark").write_text("half")
        fault(plan.out / "1.ark")
        return resume(planned(tmp_path, nj)), [path.name for path in plan.out.iterdir()]

    assert after(lambda _: None) == ([1], ["1.ark"])
    assert (
        after(lambda _: None, nj=3) == after(os.unlink) == after(lambda ark: os.truncate(ark, 2)) == ([], [])
    )


def test_a_recipe_inside_its_own_audio_folder_does_not_take_its_leftovers_for_the_corpus(tmp_path):
    recipe = tmp_path / "wavs/birds"
    (recipe / "corpus").mkdir(parents=True)
    (recipe / "corpus/audio").symlink_to(tmp_path / "wavs")
    before = listing_digest(recipe / "corpus", recipe)
    (recipe / "data.unfinished.1-0").mkdir()
    assert listing_digest(recipe / "corpus", recipe) == before
    (tmp_path / "wavs/more.wav").touch()
    assert listing_digest(recipe / "corpus", recipe) != before
