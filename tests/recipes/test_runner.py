from pathlib import Path

import pytest


def test_all_recipes_choose_their_runner_alike():
    recipes = [path.parent for path in (Path(__file__).parents[2] / "egs").glob("*/run.sh")]
    assert len({(recipe / "cmd.sh").read_text() for recipe in recipes}) == 1


def test_only_the_job_argument_and_the_logs_name_are_replaced(shell, tmp_path):
    logs = tmp_path / "my JOBS"
    shell(
        "utils/run_local.sh", "--mem", "2G", "JOB=2:3", logs / "a.JOB.log", "echo", "JOB", "JOBS/$(false) ; *"
    )
    assert sorted(path.name for path in logs.iterdir()) == ["a.2.log", "a.3.log"]
    assert "\n3 JOBS/$(false) ; *\n" in (logs / "a.3.log").read_text()


def test_one_failed_job_fails_the_array_and_shows_its_log(shell, tmp_path):
    command = "sh", "-c", 'echo "said $0"; [ "$0" != 2 ] || exit 7', "JOB"
    errors = shell("utils/run_local.sh", "JOB=1:3", tmp_path / "JOB.log", *command, status=7).stderr
    assert "said 2" in errors and str(tmp_path / "2.log") in errors


def test_finished_jobs_are_left_out(shell, tmp_path):
    shell(
        "utils/run_local.sh",
        "JOB=1:11",
        tmp_path / "JOB",
        "true",
        env={"SEDKIT_FINISHED": "2 3 4 6 7 8 9 10 11"},
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1", "5"]


def test_a_config_from_elsewhere_cannot_allow_commands(shell, tmp_path):
    (tmp_path / "theirs.yaml").write_text("data: {allow_commands: true}")
    words = (
        "egs/synth/run.sh",
        "--workdir",
        tmp_path,
        "--config",
        tmp_path / "theirs.yaml",
        "--corpus",
        "/nowhere",
    )
    assert "only the recipe's own configs may allow commands" in shell(*words, status=2).stderr
    assert "does not exist" in shell(*words, "--set", "data.allow_commands=true", status=2).stderr


@pytest.mark.parametrize(
    "words",
    [
        "--stage x",
        "--stage 6",
        "--stage 3 --stop-stage 2",
        "--nj 0",
        "--force",
        "--stge 1",
        "--tag --nj",
        "--tag ../x",
        "--ngpu x",
    ],
)
def test_bad_options_exit_2_before_any_work(shell, tmp_path, words):
    assert "error" in shell("egs/synth/run.sh", "--workdir", tmp_path, *words.split(), status=2).stderr
    assert not list(tmp_path.iterdir())
