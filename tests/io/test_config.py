import re
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from sedkit import InputError
from sedkit.io.config import all_keys, load_config

ROOT = Path(__file__).parents[2]
LAUGHS = "prepare:\n  a0: &a0 x\n" + "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 99}]\n" for n in range(6))


@pytest.fixture
def load(tmp_path):
    def run(text, *overrides):
        (tmp_path / "c.yaml").write_text(text)
        return load_config(tmp_path / "c.yaml", overrides)

    return run


def test_set_beats_the_model_which_beats_the_file_which_beats_its_base(load, tmp_path):
    (tmp_path / "b.yaml").write_text("training: {steps: 1, epochs: 1, seed: 1, validations: 1}")
    text = "base: b.yaml\ntraining: {epochs: 2, seed: 2}\n"
    text += "models:\n- name: x\n- {name: y, training: {seed: 3, validations: 3}}"
    config = load(text, "training.validations=4")
    found = [
        (it.training.steps, it.training.epochs, it.training.seed, it.training.validations)
        for it in config.values()
    ]
    assert found == [(1, 2, 2, 4), (1, 2, 3, 4)]


def test_a_key_may_be_dotted_as_in_set(load):
    assert load("training.steps: 5")[""].training.steps == 5


def test_values_as_people_type_them(load):
    settings = load(
        "\ufefftraining:\r\n  learning_rate: 1e-3\r\nloss:\r\n", "data.test=[a, b]", "data.dev=null"
    )[""]
    assert (settings.training.learning_rate, settings.data.test, settings.data.dev) == (
        0.001,
        ("a", "b"),
        None,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training:\n  step: 5", "c.yaml:2: unknown setting 'training.step'; did you mean 'training.steps'?"),
        ("network:\n  steps: 5", "did you mean 'training.steps'?"),
        ("trainig:\n  steps: 5", "c.yaml:2: unknown setting 'trainig.steps'; did you mean 'training.steps'?"),
        ("training:\n  steps: 5\n  steps: 6", "c.yaml:3: 'steps' is already set on line 2"),
        ("training:\n  steps: true", "c.yaml:2: training.steps is True"),
        ("training:\n  learning_rate: .nan", "c.yaml:2: training.learning_rate is nan"),
        ("network:\n  encoder: crn", "should be 'crnn', 'cdur', "),
        ("data:\n  train: a", "should be a list"),
        ("data:\n  test: [dev]", "'dev' is named twice"),
        ("network: {output: tokens}\ndecoding: {method: boxes}", "boxes reads class activity"),
        ("features:\n  hop: 9999", "c.yaml:2: features: hop (9999) is above window"),
        ("training:\n\tsteps: 1", "c.yaml:2: this is not valid YAML: indent with spaces"),
        ("training: !!python/object/apply:os.getcwd []", "c.yaml:1: could not determine a constructor"),
        ("a: &a {b: *a}", "nested too deeply"),
        (LAUGHS, "aliases repeat this past 100000 characters"),
        ("prepare:\n  a: !!bool maybe", "c.yaml:2: this value does not fit its tag"),
        ("? [a]\n: 1", "a key must be a plain name"),
        ("fusion: {members: {a b.c: 1}}", "c.yaml:1: fusion.members"),
        ("base: c.yaml", "its own base"),
        ("- a", "expected lines of the form"),
        ("models: [{name: a, training: {start_from: a}}]", "must name an earlier entry"),
        ("models: [{name: a, prepare: {x: 1}}]", "all models share prepare.x"),
        ("models: [{name: a}, {name: b, features: {hop: 99}, fusion: {members: {a: 1}}}]", "other features"),
        ("models: [{name: a}, {name: b, pseudo_labels: {tagger: a}}]", "must have network.output: tagger"),
        (
            "models: [{name: a, data: {train: [eval], test: []}}, {name: b, training: {start_from: a}}]",
            "which trains on eval, where this model is scored",
        ),
        ("data: {labels: tags}\nagreement: {models: [a, b]}", "data.labels: tags would forget"),
        ("models: [{name: ../a}]", "needs a name"),
    ],
)
def test_mistakes_name_their_place_and_cause(load, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize(
    "override", ["training.steps", "training.steps=", "training.steps=-1", "training=3", "a.b.c=1"]
)
def test_a_bad_override_is_blamed(load, override):
    with pytest.raises(InputError, match=re.escape(f"--set {override}: ")):
        load("training: {steps: 3}", override)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("egs/*/conf/*.yaml")), ids=lambda it: f"{it.parts[-3]}/{it.name}"
)
def test_shipped_configs_load_and_count_steps(path, load):
    for settings in load_config(path).values():
        assert settings.training.max_minutes is None
        if not settings.sources:
            assert load(yaml.safe_dump(asdict(settings)))[""] == settings


def test_the_manual_lists_every_setting():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("settings.md", "features.md"))
    assert [key for key in all_keys() if not re.search(rf"[`.]{key[-1]}`", manual)] == []
