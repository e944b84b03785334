import pytest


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
