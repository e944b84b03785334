import os
from pathlib import Path

import pytest
from hypothesis import settings

from sedkit.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, labels and scorer outputs that docs/development.md describes."""
    folder = os.environ.get("SEDKIT_TEST_DATA")
    if not folder:
        pytest.skip("SEDKIT_TEST_DATA does not point to the real test data")
    return Path(folder).resolve()


@pytest.fixture
def sedkit(capsys):
    """Run the command in this process; gives its exit status, standard output and standard error."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
